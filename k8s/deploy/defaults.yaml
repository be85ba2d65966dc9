# Shim settings. The same key in yunikorn-configs wins over these.
apiVersion: v1
kind: ConfigMap
metadata:
  name: yunikorn-defaults
data:
  # The shim starts every bind at once and never retries one that fails, so this rate is
  # all that protects the API server. Raise it for a large control plane.
  kubernetes.qps: "1000"
  kubernetes.burst: "50"
  # The shim takes one step per application and tick.
  service.schedulingInterval: 250ms
  # At info the shim writes about ten lines per pod.
  log.shim.level: warn
