apiVersion: apps/v1
kind: Deployment
metadata:
  name: allot-scheduler
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      app.kubernetes.io/name: allot-scheduler
  template:
    metadata:
      labels:
        app.kubernetes.io/name: allot-scheduler
        # Without this, YuniKorn's admission controller gives these pods to the scheduler
        # that they are about to run, and they wait for themselves.
        app: yunikorn
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9080"
        prometheus.io/path: /ws/v1/metrics
    spec:
      serviceAccountName: allot-scheduler
      priorityClassName: system-cluster-critical
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: allot-scheduler
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: scheduler
          image: allot-k8s
          args: [--leader-elect]
          env:
            - name: NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            # While there is no such Secret, "allot reserve" and "allot suspend" are refused.
            - name: ALLOT_TOKEN
              valueFrom:
                secretKeyRef: {name: allot-scheduler-token, key: token, optional: true}
            # 95% of the memory limit, whatever that is set to: a million bytes per MiB.
            - name: MEMORY_LIMIT_MIB
              valueFrom:
                resourceFieldRef: {resource: limits.memory, divisor: 1Mi}
            - name: GOMEMLIMIT
              value: $(MEMORY_LIMIT_MIB)000000
          ports:
            - {name: http, containerPort: 9080}
          # Ready means that HTTP is served, so a stalled leader stays in the Services and can
          # be looked at. A standby is ready too: the Services find the leader by its label.
          readinessProbe:
            httpGet: {path: /, port: http}
            periodSeconds: 2
          # For allot-k8shim raise the threshold to 22: binding a volume can hold it up for ten minutes.
          livenessProbe:
            httpGet: {path: /allot/v1/probe, port: http}
            periodSeconds: 30
            failureThreshold: 4
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
