# Pipe may also delete pods and scale workloads.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
  - access.yaml
patches:
  - path: deployment.yaml
