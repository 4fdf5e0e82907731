# Pipe looks after the one node labelled pipe-host=true, as root.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: pipe
resources:
  - ../base
configMapGenerator:
  - name: pipe-config
    behavior: replace
    files: [config.toml]
patches:
  - path: deployment.yaml
  - patch: |-
      apiVersion: v1
      kind: Namespace
      metadata:
        name: pipe
        labels:
          pod-security.kubernetes.io/enforce: privileged
  - patch: |-
      $patch: delete
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        name: pipe-state
        namespace: pipe
