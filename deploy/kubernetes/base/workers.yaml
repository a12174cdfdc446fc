# What the two workers share is in pod.yaml.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: amif-live
  labels: {app.kubernetes.io/name: amif-worker}
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: amif-worker, app.kubernetes.io/component: live}
  template:
    metadata:
      labels: {app.kubernetes.io/name: amif-worker, app.kubernetes.io/component: live}
    spec:
      containers:
        - name: worker
          args: [worker]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: amif-replay
  labels: {app.kubernetes.io/name: amif-worker}
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: amif-worker, app.kubernetes.io/component: replay}
  template:
    metadata:
      labels: {app.kubernetes.io/name: amif-worker, app.kubernetes.io/component: replay}
    spec:
      containers:
        - name: worker
          args: [worker, --replay]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: amif-live
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: amif-worker, app.kubernetes.io/component: live}
