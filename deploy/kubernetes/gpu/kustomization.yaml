apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Deployment, labelSelector: app.kubernetes.io/name=amif-worker}
    patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: both-workers
      spec:
        # A roll-out must not wait for a spare GPU.
        strategy:
          rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
        template:
          spec:
            tolerations:
              - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
            containers:
              - name: worker
                image: amif-worker:cuda
                env:
                  # Not "auto", so that a missing GPU is an error and not a slow worker.
                  - {name: AMIF_DEVICE, value: cuda}
                resources:
                  requests: {memory: 4Gi}
                  limits: {memory: 6Gi, nvidia.com/gpu: 1}
