apiVersion: apps/v1
kind: Deployment
metadata:
  name: allot-scheduler
  labels: {{- include "allot.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicaCount }}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {{- include "allot.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "allot.labels" . | nindent 8 }}
        # Keeps YuniKorn's admission controller from giving these pods to themselves.
        app: yunikorn
        {{- with omit .Values.podLabels "app" "app.kubernetes.io/name" "app.kubernetes.io/instance" }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- $scrape := dict "prometheus.io/scrape" "true" "prometheus.io/port" "9080" "prometheus.io/path" "/ws/v1/metrics" }}
      annotations: {{- merge (dict) .Values.podAnnotations (ternary (dict) $scrape .Values.serviceMonitor.enabled) | toYaml | nindent 8 }}
    spec:
      serviceAccountName: allot-scheduler
      priorityClassName: {{ .Values.priorityClassName | quote }}
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      affinity: {{ toJson .Values.affinity }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "allot.selector" . | nindent 14 }}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: scheduler
          image: {{ printf "%s:%v" .Values.image.repository .Values.image.tag | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - --leader-elect
            {{- if .Values.admission.enabled }}
            - --admission=:9089
            - --admission-certs=/certs
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            {{- with .Values.tokenSecret }}
            - name: ALLOT_TOKEN
              valueFrom:
                secretKeyRef: {name: {{ quote . }}, key: token, optional: true}
            {{- end }}
            # 95% of the memory limit: a million bytes per MiB.
            - name: MEMORY_LIMIT_MIB
              valueFrom:
                resourceFieldRef: {resource: limits.memory, divisor: 1Mi}
            - name: GOMEMLIMIT
              value: $(MEMORY_LIMIT_MIB)000000
          ports:
            - {name: http, containerPort: 9080}
            {{- if .Values.admission.enabled }}
            - {name: admission, containerPort: 9089}
            {{- end }}
          readinessProbe:
            httpGet: {path: /, port: http}
            periodSeconds: 2
          livenessProbe:
            httpGet: {path: /allot/v1/probe, port: http}
            periodSeconds: 30
            failureThreshold: 4
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          {{- if .Values.admission.enabled }}
          {{- if semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version }}
          # The webhook answers until the pod has left its Service.
          lifecycle:
            preStop: {sleep: {seconds: 5}}
          {{- end }}
          volumeMounts:
            - {name: certs, mountPath: /certs, readOnly: true}
      volumes:
        - name: certs
          secret: {secretName: {{ include "allot.certificateSecret" . }}}
          {{- end }}
