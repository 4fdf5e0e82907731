# Leave to patch a workload is left out: it would let Pipe run any code, with any secret.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: pipe-operator
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [delete]
  - apiGroups: [apps]
    resources: [deployments/scale, replicasets/scale, statefulsets/scale]
    verbs: [patch, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: pipe-operator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: pipe-operator}
subjects:
  - {kind: ServiceAccount, name: pipe, namespace: pipe}
