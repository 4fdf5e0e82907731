apiVersion: apps/v1
kind: Deployment
metadata:
  name: pipe
  namespace: pipe
spec:
  template:
    spec:
      nodeSelector: {pipe-host: "true"}
      tolerations:
        - {key: node-role.kubernetes.io/control-plane, effect: NoSchedule}
      hostPID: true
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      shareProcessNamespace: null
      securityContext: null
      containers:
        - name: pipe
          env:
            - {name: PIPE_OBSERVE, value: "0"}
            - {name: PIPE_HOST_ROOT, value: /hostfs}
            - {name: HOME, value: /root}
          securityContext:
            privileged: true
            allowPrivilegeEscalation: null
            capabilities: null
          volumeMounts:
            - {name: host, mountPath: /hostfs, readOnly: true, mountPropagation: HostToContainer}
            - {name: host-tmp, mountPath: /hostfs/tmp}
      volumes:
        - name: host
          hostPath: {path: /, type: Directory}
        - name: host-tmp
          hostPath: {path: /tmp, type: Directory}
        # The journal belongs with the node. At the same path there, it is also hidden from reads.
        - name: state
          persistentVolumeClaim: null
          hostPath: {path: /var/lib/pipe-state, type: DirectoryOrCreate}
