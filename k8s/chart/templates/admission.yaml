{{- if .Values.admission.enabled }}
{{- $name := "allot-scheduler-admission" }}
{{- $authority := .Values.admission.caBundle | b64enc }}
{{- if not .Values.admission.certificateSecret }}
{{- /* An upgrade keeps the certificate, or the replicas and the API server would disagree for a while. */}}
{{- $data := (lookup "v1" "Secret" .Release.Namespace $name).data }}
{{- if not $data }}
{{- $ca := genCA $name 3650 }}
{{- $cert := genSignedCert $name nil (list (printf "%s.%s.svc" $name .Release.Namespace)) 3650 $ca }}
{{- $data = dict "ca.crt" (b64enc $ca.Cert) "tls.crt" (b64enc $cert.Cert) "tls.key" (b64enc $cert.Key) }}
{{- end }}
{{- $authority = get $data "ca.crt" }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  labels: {{- include "allot.labels" . | nindent 4 }}
type: kubernetes.io/tls
data: {{- toYaml $data | nindent 2 }}
{{- else if not (or $authority .Values.admission.annotations) }}
{{- fail "admission.certificateSecret needs admission.caBundle, or admission.annotations that have it injected" }}
{{- end }}
---
# Standbys answer too.
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- include "allot.labels" . | nindent 4 }}
spec:
  selector: {{- include "allot.selector" . | nindent 4 }}
  ports:
    - {name: admission, port: 443, targetPort: admission}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: {{ $name }}
  labels: {{- include "allot.labels" . | nindent 4 }}
  annotations: {{ toJson .Values.admission.annotations }}
webhooks:
  - name: pods.allot-scheduler.admission
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 5
    failurePolicy: {{ .Values.admission.failurePolicy }}
    clientConfig:
      service: {namespace: {{ .Release.Namespace | quote }}, name: {{ $name }}, path: /mutate}
      {{- with $authority }}
      caBundle: {{ . }}
      {{- end }}
    # The API server itself keeps the scheduler's pods from the webhook, so they start while it is down.
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: {{ append .Values.admission.excludedNamespaces .Release.Namespace | toJson }}
    matchConditions:
      - name: not-by-the-scheduler
        expression: request.userInfo.username != "system:serviceaccount:{{ .Release.Namespace }}:allot-scheduler"
      # Other updates, such as the removal of a finalizer, never wait for the webhook.
      - name: new-or-user-changed
        expression: >-
          request.operation == "CREATE" || [
            [object, oldObject]
              .map(o, request.kind.kind == "Pod" ? o : request.kind.kind == "CronJob" ? o.spec.jobTemplate.spec.template : o.spec.template)
              .map(pod, pod.?metadata.?annotations[?"yunikorn.apache.org/user.info"].orValue(""))
          ].exists(users, users[0] != users[1])
    rules:
      - {operations: [CREATE, UPDATE], apiGroups: [""], apiVersions: [v1], resources: [pods, replicationcontrollers]}
      - {operations: [CREATE, UPDATE], apiGroups: [apps], apiVersions: [v1], resources: [deployments, replicasets, statefulsets, daemonsets]}
      - {operations: [CREATE, UPDATE], apiGroups: [batch], apiVersions: [v1], resources: [jobs, cronjobs]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: {{ $name }}
  labels: {{- include "allot.labels" . | nindent 4 }}
  annotations: {{ toJson .Values.admission.annotations }}
webhooks:
  - name: queues.allot-scheduler.admission
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 10
    failurePolicy: Ignore # the settings must stay editable while the scheduler is down
    clientConfig:
      service: {namespace: {{ .Release.Namespace | quote }}, name: {{ $name }}, path: /validate-conf}
      {{- with $authority }}
      caBundle: {{ . }}
      {{- end }}
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: {{ .Release.Namespace | quote }}
    matchConditions:
      - name: settings
        expression: request.name in ["yunikorn-defaults", "yunikorn-configs"]
    rules:
      - {operations: [CREATE, UPDATE], apiGroups: [""], apiVersions: [v1], resources: [configmaps]}
{{- end }}
