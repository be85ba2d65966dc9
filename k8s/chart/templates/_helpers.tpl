{{/* A cluster has one scheduler of this name, so objects are not named after the release. */}}
{{- define "allot.selector" -}}
app.kubernetes.io/name: allot-scheduler
{{- end }}

{{- define "allot.labels" -}}
{{ include "allot.selector" . }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "allot.certificateSecret" -}}
{{ .Values.admission.certificateSecret | default "allot-scheduler-admission" }}
{{- end }}
