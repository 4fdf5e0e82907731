apiVersion: v1
kind: ServiceAccount
metadata:
  name: pipe
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: pipe-reader
rules:
  - apiGroups: [""]
    resources:
      [configmaps, endpoints, events, limitranges, namespaces, nodes, persistentvolumeclaims, persistentvolumes,
       pods, pods/log, replicationcontrollers, resourcequotas, serviceaccounts, services]
    verbs: [get, list, watch]
  - apiGroups: [apps, autoscaling, batch, discovery.k8s.io, events.k8s.io, metrics.k8s.io, networking.k8s.io, policy, storage.k8s.io]
    resources: ["*"]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: pipe-reader
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: pipe-reader}
subjects:
  - {kind: ServiceAccount, name: pipe, namespace: pipe}
