apiVersion: apps/v1
kind: Deployment
metadata:
  name: pipe
  namespace: pipe
spec:
  template:
    spec:
      containers:
        - name: pipe
          env:
            - {name: PIPE_OBSERVE, value: "0"}
