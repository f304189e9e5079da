# Likewise with its own Kafka and Redis. See docs/reference/deployment.md.
name: likewise

x-service: &service
  build:
    context: .
    dockerfile: deploy/Dockerfile
  # The later file wins. No setting stands under `environment`, which would override them all.
  env_file:
    - deploy/defaults.env
    - path: likewise.env  # your settings
      required: false
    - deploy/shell.env
  volumes:
    # One model folder, a folder of them, or a store.
    - ${LIKEWISE_MODELS_DIR:-./shared/likewise/starters}:/models:ro
  depends_on:
    kafka:
      condition: service_healthy
    redis:
      condition: service_healthy
  healthcheck:
    test:
      - CMD
      - python
      - -c
      - >-
        import http.client, os, sys;
        c = http.client.HTTPConnection('127.0.0.1', int(os.environ['LIKEWISE_HEALTH_PORT']), timeout=3);
        c.request('GET', '/ready'); sys.exit(c.getresponse().status != 200)
    interval: 10s
    timeout: 5s
    start_period: 120s
  init: true
  restart: unless-stopped
  stop_grace_period: 15s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  kafka:
    image: apache/kafka:4.4.0
    ports:
      - 127.0.0.1:${LIKEWISE_KAFKA_PORT:-9092}:9092
    # Setting one property discards the image's whole default configuration, so all stand here.
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: HOST://:9092,INTERNAL://:19092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:${LIKEWISE_KAFKA_PORT:-9092},INTERNAL://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
    volumes:
      - kafka:/var/lib/kafka/data
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:19092"]
      interval: 15s
      timeout: 15s
      start_period: 60s
    restart: unless-stopped

  redis:
    image: redis:8-alpine
    user: redis
    # Only a cache: nothing is kept on disk.
    command: [redis-server, --save, "", --maxmemory, 512mb, --maxmemory-policy, allkeys-lru]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s
    restart: unless-stopped

  parser:
    <<: *service
    command: [python, -m, likewise_parser]

  kernel:
    <<: *service
    command: [python, -m, likewise_kernel]

  inference:
    <<: *service
    command: [python, -m, likewise_inference]

  explainer:
    <<: *service
    command: [python, -m, likewise_explainer]

  gateway:
    <<: *service
    # It must listen beyond its container's loopback, so it needs a token. Without one given, it makes one:
    # docker compose exec gateway cat data/token
    command: [python, -m, likewise_gateway, --make-token]
    ports:
      - 127.0.0.1:${LIKEWISE_PORT:-8470}:8470
    volumes:
      - ${LIKEWISE_MODELS_DIR:-./shared/likewise/starters}:/models:ro
      - audit:/home/likewise/data

  # With LIKEWISE_TEACHING=true. It alone may write to the store. See docs/reference/teaching.md.
  teacher:
    <<: *service
    profiles: [teaching]
    command: [python, -m, likewise_teacher]
    volumes:
      - ${LIKEWISE_MODELS_DIR:-./shared/likewise/starters}:/models
      - audit:/home/likewise/data  # for `likewise forget`

  # With LIKEWISE_SHADOW=true. See docs/reference/models.md.
  shadow:
    <<: *service
    profiles: [shadow]
    command: [python, -m, likewise_shadow]

  prometheus:
    image: prom/prometheus:v3.5.0
    profiles: [monitoring]
    ports:
      - 127.0.0.1:9090:9090
    volumes:
      - ./deploy/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./deploy/alerts.yml:/etc/prometheus/alerts.yml:ro
    restart: unless-stopped

volumes:
  audit:
  kafka:
