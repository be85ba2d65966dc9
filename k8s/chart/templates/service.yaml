{{- /* YuniKorn's admission controller and web UI know the second name. */}}
{{- range list "allot-scheduler" "yunikorn-service" }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ . }}
  labels: {{- include "allot.labels" $ | nindent 4 }}
spec:
  selector:
    {{- include "allot.selector" $ | nindent 4 }}
    allot-scheduler/leader: "true" # the leader puts this on its own pod
  ports:
    - {name: http, port: 9080, targetPort: http}
{{- end }}
