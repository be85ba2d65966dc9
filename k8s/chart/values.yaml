image:
  repository: allot-k8s # your registry here
  tag: latest
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The ConfigMap yunikorn-defaults, as in YuniKorn's chart: settings, and the queue file under
# queues.yaml. The same key in yunikorn-configs wins; the chart leaves that ConfigMap to you.
yunikornDefaults: {}

# One leads and the others stand by.
replicaCount: 2
# More flags, such as --profiling.
extraArgs: []
resources:
  requests: {cpu: 500m, memory: 1Gi}
  limits: {memory: 2Gi}
priorityClassName: system-cluster-critical
nodeSelector: {}
tolerations: []
affinity: {}
podLabels: {}
podAnnotations: {}

# A Secret of yours whose key "token" lets "allot reserve" and "allot suspend" change state.
# While there is none, nothing can.
tokenSecret: allot-scheduler-token

# The webhook that sets each pod's user, gives pods to this scheduler and checks queue edits.
admission:
  enabled: false
  # While no replica answers, Ignore admits pods unchecked and Fail refuses them.
  failurePolicy: Ignore
  # Never sent to the webhook. Nor is the scheduler's own namespace.
  excludedNamespaces: [kube-system]
  # A TLS Secret of yours for allot-scheduler-admission.NAMESPACE.svc. Without one, the chart
  # makes a certificate for ten years.
  certificateSecret: ""
  # With certificateSecret: its authority as PEM, or annotations that have it injected.
  caBundle: ""
  annotations: {}

# These two need the Prometheus operator.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
alerts:
  enabled: false
  labels: {}
  # AllotQueueWaitsLong fires when a queue's oldest pod has waited this long.
  longWaitSeconds: 21600

# A ConfigMap for Grafana's dashboard sidecar.
dashboard:
  enabled: false
  labels:
    grafana_dashboard: "1"
