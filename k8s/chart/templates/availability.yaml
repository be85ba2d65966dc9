# A drain takes one replica at a time.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: allot-scheduler
  labels: {{- include "allot.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow # a crashing replica must not block a drain
  selector:
    matchLabels: {{- include "allot.selector" . | nindent 6 }}
{{- if hasPrefix "system-" .Values.priorityClassName }}
---
# Some clusters, GKE among them, admit a pod of a system priority class only in a
# namespace that has a quota for the class. The number is not meant to limit.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: allot-scheduler
  labels: {{- include "allot.labels" . | nindent 4 }}
spec:
  hard: {pods: "1000"}
  scopeSelector:
    matchExpressions:
      - {scopeName: PriorityClass, operator: In, values: [{{ .Values.priorityClassName }}]}
{{- end }}
---
# Outside kube-system, an account's lease renewals queue in the API server together with
# its binds, so a burst of pods could cost the leader its lease.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: allot-scheduler-lease
  labels: {{- include "allot.labels" . | nindent 4 }}
spec:
  priorityLevelConfiguration: {name: leader-election}
  matchingPrecedence: 200
  distinguisherMethod: {type: ByUser}
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount: {name: allot-scheduler, namespace: {{ .Release.Namespace | quote }}}
      resourceRules:
        - apiGroups: [coordination.k8s.io]
          resources: [leases]
          verbs: [get, create, update]
          namespaces: ["*"]
