# One Kafka broker and two replicas, reachable from this machine only:
#   STREAMTEXT_TOKEN=$(openssl rand -hex 16) docker compose -f deploy/compose.yaml up --build
name: streamtext

x-replica: &replica
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  environment:
    STREAMTEXT_BROKERS: kafka:19092
    STREAMTEXT_HTTP: 0.0.0.0:8080
    STREAMTEXT_TOKEN: ${STREAMTEXT_TOKEN:?choose a token for the HTTP API}
  depends_on:
    kafka:
      condition: service_healthy
  healthcheck:
    test:
      - CMD
      - python
      - -c
      - import urllib.request; urllib.request.urlopen("http://127.0.0.1:8080/readyz")
    interval: 10s
    start_period: 2m
  restart: unless-stopped
  stop_grace_period: 1m
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  kafka:
    image: apache/kafka:4.1.0
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: HOST://:9092,INSIDE://:19092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INSIDE://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 15s
      timeout: 15s
      start_period: 1m
    restart: unless-stopped

  # Two services, not `replicas: 2`, since each needs a volume of its own.
  replica-1:
    <<: *replica
    ports: ["127.0.0.1:8081:8080"]
    volumes: ["replica-1:/data"]

  replica-2:
    <<: *replica
    ports: ["127.0.0.1:8082:8080"]
    volumes: ["replica-2:/data"]

volumes:
  kafka:
  replica-1:
  replica-2:
