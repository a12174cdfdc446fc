# kubectl apply -k deploy/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - base
# Either or both: [gpu, keda]
components: []
images:
  - name: amif-worker
    newName: registry.example.com/amif-worker
