# Nothing may connect to Pipe. It polls its chats, and kubectl exec and port-forward are not affected.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: pipe
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: pipe}
  policyTypes: [Ingress]
