# A trial stack with no security, so its ports are on loopback only.
#   docker compose -f deploy/compose.yaml up --build --detach
#   docker compose -f deploy/compose.yaml run --rm amif publish /examples/answers.jsonl
#   docker compose -f deploy/compose.yaml run --rm amif tail
name: amif

x-amif: &amif
  image: amif-worker:cpu
  pull_policy: never
  environment:
    AMIF_KAFKA_SERVERS: kafka:19092
    AMIF_ELASTICSEARCH_URL: http://elasticsearch:9200
    AMIF_REDIS_URL: redis://redis:6379/0
  volumes:
    - ../examples:/examples:ro

x-worker: &worker
  <<: *amif
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    setup: {condition: service_completed_successfully}
    redis: {condition: service_started}

services:
  kafka:
    image: apache/kafka:4.1.0
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LISTENERS: INSIDE://:19092,HOST://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    healthcheck:
      test: /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092 --list
      interval: 10s
      retries: 12

  elasticsearch:
    image: elasticsearch:8.15.3
    ports: ["127.0.0.1:9200:9200"]
    volumes: ["elasticsearch:/usr/share/elasticsearch/data"]
    environment:
      discovery.type: single-node
      xpack.security.enabled: "false"
      ES_JAVA_OPTS: -Xms1g -Xmx1g
    healthcheck:
      test: curl --fail --silent 'localhost:9200/_cluster/health?wait_for_status=yellow'
      interval: 10s
      retries: 12

  redis:
    image: redis:8
    ports: ["127.0.0.1:6379:6379"]
    command: [redis-server, --save, "", --maxmemory, 512mb, --maxmemory-policy, allkeys-lru]

  setup:
    <<: *amif
    pull_policy: build
    build: {context: .., dockerfile: deploy/Dockerfile}
    entrypoint: [sh, -c, amif init && amif index /examples/catalog.jsonl]
    depends_on:
      kafka: {condition: service_healthy}
      elasticsearch: {condition: service_healthy}

  live:
    <<: *worker

  replay:
    <<: *worker
    command: [worker, --replay]

  amif:
    <<: *amif
    profiles: [tools]
    command: [doctor]

volumes:
  kafka:
  elasticsearch:
