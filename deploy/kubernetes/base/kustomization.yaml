# Pipe reads the cluster, except its secrets, and changes nothing.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: pipe
resources:
  - namespace.yaml
  - access.yaml
  - state.yaml
  - deployment.yaml
  - network-policy.yaml
configMapGenerator:
  - name: pipe-config
    files: [config.toml]
# Name the place to which you pushed the image.
images:
  - name: pipe
    newName: pipe
    newTag: latest
