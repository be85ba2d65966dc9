# Shim settings. The same key in yunikorn-configs wins over these.
apiVersion: v1
kind: ConfigMap
metadata:
  name: yunikorn-defaults
data:
  # The shim's own defaults. Binds are already held to 64 at a time, which slows them to
  # what the API server can take.
  kubernetes.qps: "1000"
  kubernetes.burst: "1000"
  # The shim takes one step per application and tick, and walks every pod on each.
  service.schedulingInterval: 250ms
  # At info the shim writes several lines per pod.
  log.shim.level: warn
