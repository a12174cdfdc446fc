apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - workers.yaml
configMapGenerator:
  # The name gets a hash, so a changed setting rolls the workers.
  - name: amif
    literals:
      - AMIF_KAFKA_SERVERS=kafka:9092
      - AMIF_ELASTICSEARCH_URL=http://elasticsearch:9200
      - AMIF_REDIS_URL=redis://redis:6379/0
      # As many as the CPU request: a pod sees all of its node's cores.
      - AMIF_THREADS=2
patches:
  - path: pod.yaml
    target: {kind: Deployment, labelSelector: app.kubernetes.io/name=amif-worker}
