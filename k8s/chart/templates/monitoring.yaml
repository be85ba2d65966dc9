{{- if .Values.serviceMonitor.enabled }}
# The other Services reach only the leader, and standbys are scraped too.
apiVersion: v1
kind: Service
metadata:
  name: allot-scheduler-metrics
  labels:
    {{- include "allot.labels" . | nindent 4 }}
    app.kubernetes.io/component: metrics
spec:
  clusterIP: None
  selector: {{- include "allot.selector" . | nindent 4 }}
  ports:
    - {name: http, port: 9080, targetPort: http}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: allot-scheduler
  labels: {{- merge (include "allot.labels" . | fromYaml) .Values.serviceMonitor.labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "allot.selector" . | nindent 6 }}
      app.kubernetes.io/component: metrics
  endpoints:
    - {port: http, path: /ws/v1/metrics, interval: {{ .Values.serviceMonitor.interval | quote }}}
{{- end }}
{{- if .Values.alerts.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: allot-scheduler
  labels: {{- merge (include "allot.labels" . | fromYaml) .Values.alerts.labels | toYaml | nindent 4 }}
spec:
  {{- .Files.Get "files/alerts.yaml" | replace "NAMESPACE" .Release.Namespace | replace "LONG_WAIT" (.Values.alerts.longWaitSeconds | int64 | toString) | nindent 2 }}
{{- end }}
{{- if .Values.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: allot-scheduler-dashboard
  labels: {{- merge (include "allot.labels" . | fromYaml) .Values.dashboard.labels | toYaml | nindent 4 }}
data:
  allot.json: | {{- .Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
