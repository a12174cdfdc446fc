# More workers than partitions would idle. A secured Kafka also needs an authenticationRef
# to a TriggerAuthentication on each trigger.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: amif-live
spec:
  scaleTargetRef: {name: amif-live}
  minReplicaCount: 2
  maxReplicaCount: 6
  triggers:
    - type: kafka
      metadata:
        bootstrapServersFromEnv: AMIF_KAFKA_SERVERS
        consumerGroup: amif
        topic: qa.answers
        lagThreshold: "500"
        offsetResetPolicy: earliest
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: amif-replay
spec:
  scaleTargetRef: {name: amif-replay}
  minReplicaCount: 0
  maxReplicaCount: 6
  triggers:
    - type: kafka
      metadata:
        bootstrapServersFromEnv: AMIF_KAFKA_SERVERS
        consumerGroup: amif-replay
        topic: qa.answers.replay
        lagThreshold: "20000"
        offsetResetPolicy: earliest
