version: "2"
linters:
  default: standard
  enable:
    - depguard
    - errorlint
    - misspell
    - unconvert
  settings:
    # Imports point down. The rules run from the top layer to the bottom one, and tests are exempt.
    depguard:
      rules:
        # The command line, the server and the simulator stand above the libraries.
        programs:
          list-mode: lax
          files:
            - "${config-path}/{internal,pkg}/**"
            - "!${config-path}/internal/{cli,serve/server,sim}/**"
            - "!$test"
          deny:
            - pkg: github.com/allot-scheduler/allot/internal/cli
            - pkg: github.com/allot-scheduler/allot/internal/demo
            - pkg: github.com/allot-scheduler/allot/internal/serve/server
            - pkg: github.com/allot-scheduler/allot/internal/sim
        # Only programs and test support use pkg/core.
        core:
          list-mode: lax
          files:
            - "${config-path}/{internal,pkg}/**"
            - "!${config-path}/internal/{serve/server,testing}/**"
            - "!$test"
          deny:
            - pkg: github.com/allot-scheduler/allot/pkg/core
        # What serves HTTP and gRPC reads copies, and never reaches the engine.
        serve:
          list-mode: lax
          files:
            - "${config-path}/internal/serve/**"
            - "!$test"
          deny:
            - pkg: github.com/allot-scheduler/allot/internal/engine
            - pkg: github.com/allot-scheduler/allot/internal/loop
            - pkg: github.com/allot-scheduler/allot/pkg/rmproxy
            - pkg: github.com/allot-scheduler/allot/pkg/scheduler
        # The proxy knows no server.
        rmproxy:
          list-mode: lax
          files:
            - "${config-path}/pkg/rmproxy/**"
            - "!$test"
          deny:
            - pkg: github.com/allot-scheduler/allot/internal/serve
        # From the loop down, nothing knows a wire format or a released wrapper.
        loop:
          list-mode: lax
          files:
            - "${config-path}/internal/{engine,loop}/**"
            - "${config-path}/pkg/scheduler/**"
            - "${config-path}/internal/{config,demand,events,inspect,msg,prefetch,resource,store,suggest,usage,version,view}/**"
            - "${config-path}/pkg/{queues,sorter,ugm}/**"
            - "!$test"
          deny:
            - pkg: github.com/apache/yunikorn-scheduler-interface
            - pkg: google.golang.org/grpc
            - pkg: github.com/allot-scheduler/allot/internal/serve
            - pkg: github.com/allot-scheduler/allot/pkg/rmproxy
            - pkg: github.com/allot-scheduler/allot/pkg/scheduler
        # The engine has no goroutine and no disk.
        engine:
          list-mode: lax
          files:
            - "${config-path}/internal/engine/**"
            - "${config-path}/pkg/scheduler/**"
            - "!$test"
          deny:
            - pkg: github.com/allot-scheduler/allot/internal/loop
            - pkg: github.com/allot-scheduler/allot/internal/store
        # The engine's parts are its own.
        engine-parts:
          list-mode: lax
          files:
            - "${config-path}/{cmd,internal,pkg}/**"
            - "!${config-path}/internal/engine/**"
            - "!$test"
          deny:
            - pkg: github.com/allot-scheduler/allot/internal/engine/
        # Features never import one another.
        features:
          list-mode: lax
          files:
            - "${config-path}/internal/engine/{calendar,gang,preempt,reserve}/**"
            - "!$test"
          allow:
            - github.com/allot-scheduler/allot/internal/engine/books
            - github.com/allot-scheduler/allot/internal/engine/collections
            - github.com/allot-scheduler/allot/internal/engine/fit
            - github.com/allot-scheduler/allot/internal/engine/line
            - github.com/allot-scheduler/allot/internal/engine/nodes
          deny:
            - pkg: github.com/allot-scheduler/allot/internal/engine
        # The search reads ledgers, and never calls a feature.
        line:
          list-mode: lax
          files:
            - "${config-path}/internal/engine/line/**"
            - "!$test"
          allow:
            - github.com/allot-scheduler/allot/internal/engine/books
            - github.com/allot-scheduler/allot/internal/engine/collections
            - github.com/allot-scheduler/allot/internal/engine/fit
            - github.com/allot-scheduler/allot/internal/engine/nodes
          deny:
            - pkg: github.com/allot-scheduler/allot/internal/engine
        # Finding a node knows nothing of the order of asks.
        fit:
          list-mode: lax
          files:
            - "${config-path}/internal/engine/fit/**"
            - "!$test"
          allow:
            - github.com/allot-scheduler/allot/internal/engine/books
            - github.com/allot-scheduler/allot/internal/engine/collections
            - github.com/allot-scheduler/allot/internal/engine/nodes
          deny:
            - pkg: github.com/allot-scheduler/allot/internal/engine
        # The books stand on plain data structures.
        books:
          list-mode: lax
          files:
            - "${config-path}/internal/engine/books/**"
            - "!$test"
          allow:
            - github.com/allot-scheduler/allot/internal/engine/collections
            - github.com/allot-scheduler/allot/internal/engine/nodes
          deny:
            - pkg: github.com/allot-scheduler/allot/internal/engine
        # Values, rules and data structures know neither the engine nor the loop.
        foundations:
          list-mode: lax
          files:
            - "${config-path}/internal/engine/{collections,nodes}/**"
            - "${config-path}/internal/{config,demand,events,inspect,msg,prefetch,resource,store,suggest,usage,version,view}/**"
            - "${config-path}/pkg/{queues,sorter,ugm}/**"
            - "!$test"
          deny:
            - pkg: github.com/allot-scheduler/allot/internal/engine
            - pkg: github.com/allot-scheduler/allot/internal/loop
    misspell:
      ignore-rules:
        - decomission # the scheduler interface spells it so
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
