apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - scaled-objects.yaml
patches:
  # KEDA owns the count; applying the manifests again must not reset it.
  - target: {kind: Deployment, labelSelector: app.kubernetes.io/name=amif-worker}
    patch: |
      - {op: remove, path: /spec/replicas}
