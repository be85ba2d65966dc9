apiVersion: v1
kind: ConfigMap
metadata:
  name: yunikorn-defaults
  labels: {{- include "allot.labels" . | nindent 4 }}
data:
  {{- range $key, $value := .Values.yunikornDefaults }}
  {{- if kindIs "string" $value }}
  {{ $key | quote }}: {{ toJson $value }}
  {{- else if hasSuffix ".yaml" $key }}
  {{ $key | quote }}: {{ toYaml $value | toJson }}
  {{- else if kindIs "map" $value }}
  {{- fail (printf "yunikornDefaults.%s is a map, but a setting is one key with dots in it; with --set, escape them: yunikornDefaults.log\\.level=warn" $key) }}
  {{- else if not (kindIs "invalid" $value) }}
  {{ $key | quote }}: {{ toJson $value | quote }}
  {{- end }}
  {{- end }}
