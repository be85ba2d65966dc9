version: "2"
linters:
  default: standard
  enable:
    - errorlint
    - misspell
    - unconvert
  settings:
    misspell:
      ignore-rules:
        - decomission # the scheduler interface spells it so
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
