apiVersion: apps/v1
kind: Deployment
metadata:
  name: pipe
spec:
  # Two at once would share one database and one bot token.
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels: {app.kubernetes.io/name: pipe}
  template:
    metadata:
      labels: {app.kubernetes.io/name: pipe}
    spec:
      serviceAccountName: pipe
      terminationGracePeriodSeconds: 90
      # The pause container then reaps what commands leave behind.
      shareProcessNamespace: true
      securityContext:
        runAsNonRoot: true
        runAsUser: 60577
        runAsGroup: 60577
        fsGroup: 60577
        # Otherwise every start would open the private files to the group.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: pipe
          image: pipe
          env:
            - {name: PIPE_OBSERVE, value: "1"}
            - {name: HOME, value: /home/pipe}
          envFrom:
            - secretRef: {name: pipe-secrets}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          resources:
            requests: {cpu: 20m, memory: 64Mi}
            limits: {memory: 768Mi}
          livenessProbe:
            exec:
              command: [pipe, health]
            initialDelaySeconds: 20
            periodSeconds: 30
            timeoutSeconds: 10
          volumeMounts:
            - {name: config, mountPath: /etc/pipe, readOnly: true}
            - {name: state, mountPath: /var/lib/pipe-state}
            - {name: home, mountPath: /home/pipe}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: config
          configMap: {name: pipe-config}
        - name: state
          persistentVolumeClaim: {claimName: pipe-state}
        - name: home
          emptyDir: {sizeLimit: 256Mi}
        - name: tmp
          emptyDir: {sizeLimit: 1Gi}
