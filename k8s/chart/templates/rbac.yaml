apiVersion: v1
kind: ServiceAccount
metadata:
  name: allot-scheduler
  labels: {{- include "allot.labels" . | nindent 4 }}
---
# What the scheduler needs beyond the two built-in scheduler roles bound below.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: allot-scheduler
  labels: {{- include "allot.labels" . | nindent 4 }}
rules:
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [get, list, watch]
  # system:kube-scheduler has this only since Kubernetes 1.32.
  - apiGroups: [storage.k8s.io]
    resources: [volumeattachments]
    verbs: [get, list, watch]
  # Stand-ins, which show autoscalers a gang's absent members.
  - apiGroups: [""]
    resources: [pods]
    verbs: [create]
  # They name their driver as a blocking owner, which some clusters check.
  - apiGroups: [""]
    resources: [pods/finalizers]
    verbs: [update]
  - apiGroups: [scheduling.x-k8s.io, scheduling.volcano.sh]
    resources: [podgroups]
    verbs: [get, list, watch, patch]
  - apiGroups: [scheduling.x-k8s.io, scheduling.volcano.sh]
    resources: [podgroups/status]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: allot-scheduler
  labels: {{- include "allot.labels" . | nindent 4 }}
rules:
  # Reading the settings; keeping the last good queue file, reservations, suspensions and usage.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch, create, update, delete]
  # Leader election: the Lease, and the label that the Services select.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [allot-scheduler]
    verbs: [get, update]
  - apiGroups: [""]
    resources: [pods]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: allot-scheduler
  labels: {{- include "allot.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "allot-scheduler"}
subjects:
  - {kind: ServiceAccount, name: allot-scheduler, namespace: {{ .Release.Namespace | quote }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: allot-scheduler
  labels: {{- include "allot.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "allot-scheduler"}
subjects:
  - {kind: ServiceAccount, name: allot-scheduler, namespace: {{ .Release.Namespace | quote }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: allot-scheduler-pods
  labels: {{- include "allot.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:kube-scheduler"}
subjects:
  - {kind: ServiceAccount, name: allot-scheduler, namespace: {{ .Release.Namespace | quote }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: allot-scheduler-volumes
  labels: {{- include "allot.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:volume-scheduler"}
subjects:
  - {kind: ServiceAccount, name: allot-scheduler, namespace: {{ .Release.Namespace | quote }}}
