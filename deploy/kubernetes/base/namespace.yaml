apiVersion: v1
kind: Namespace
metadata:
  name: pipe
  labels:
    pod-security.kubernetes.io/enforce: restricted
