apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: pipe-state
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 2Gi
