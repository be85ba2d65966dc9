# Settings. The same key in yunikorn-configs wins over these.
apiVersion: v1
kind: ConfigMap
metadata:
  name: yunikorn-defaults
data:
  # YuniKorn's defaults. Binds in flight are bounded too, which slows them to what the API
  # server can take.
  kubernetes.qps: "1000"
  kubernetes.burst: "1000"
  # For allot-k8shim alone. It takes one step per application and tick, and at info it
  # writes several lines per pod.
  service.schedulingInterval: 250ms
  log.shim.level: warn
