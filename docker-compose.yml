# Likewise with its own Kafka and Redis. See docs/reference/deployment.md.
name: likewise

x-build: &build
  context: .
  dockerfile: deploy/Dockerfile
  network: ${LIKEWISE_BUILD_NETWORK:-default}
  args:
    LANGUAGES: ${LIKEWISE_LANGUAGES:-}
    PIP_EXTRA_INDEX_URL: ${LIKEWISE_TORCH_INDEX:-}  # not the shell's own, whose password would stay in the image

x-models: &models
  type: bind
  source: ${LIKEWISE_MODELS_DIR:-./shared/likewise/starters}  # one model folder, a folder of them, or a store
  target: /models
  read_only: true
  bind:
    create_host_path: false

x-container: &container
  pull_policy: never  # a registry's image of this name would be a stranger's
  # The later file wins. No setting stands under `environment`, which would override them all.
  env_file:
    - deploy/defaults.env
    - path: likewise.env  # your settings
      required: false
    - deploy/shell.env
  init: true
  read_only: true
  # deploy/image/start needs these to become the owner of the models, and so loses them, unless that is root.
  user: root
  cap_drop: [ALL]
  cap_add: [CHOWN, DAC_OVERRIDE, KILL, SETGID, SETUID]
  security_opt: ["no-new-privileges:true"]

x-service: &service
  <<: *container
  image: ${COMPOSE_PROJECT_NAME}-service  # which the parser builds
  tmpfs: /tmp
  volumes: [*models, "cache:/cache"]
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
  restart: unless-stopped
  stop_grace_period: 15s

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
    # Only a cache: nothing is kept on disk. Its port is not published.
    command: [redis-server, --protected-mode, "no", --save, "", --maxmemory, 512mb, --maxmemory-policy, allkeys-lru]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s
    restart: unless-stopped

  parser:
    <<: *service
    build: {<<: *build, target: serve}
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
    # It must listen beyond its container's loopback, so it needs a token. Without one given, it makes one.
    command: [python, -m, likewise_gateway, --make-token]
    ports:
      - 127.0.0.1:${LIKEWISE_PORT:-8470}:8470
    volumes: [*models, "cache:/cache", "audit:/home/likewise/data"]

  # The only service that may write to the store. It is idle unless LIKEWISE_TEACHING=true.
  teacher:
    <<: *service
    command: [python, -m, likewise_teacher, --idle-if-off]
    volumes: [{<<: *models, read_only: false}, "cache:/cache", "audit:/home/likewise/data"]

  shadow:
    <<: *service
    command: [python, -m, likewise_shadow, --idle-if-off]

  # Any command, on the files in this folder: docker compose run --rm likewise train tickets.csv --out models/tickets
  likewise:
    <<: *container
    profiles: [commands]
    image: ${COMPOSE_PROJECT_NAME}-commands
    build: {<<: *build, target: train}
    environment:
      LIKEWISE_GATEWAY_PORT: ${LIKEWISE_PORT:-8470}
      LIKEWISE_THREADS: ""
    working_dir: /work
    tmpfs: /tmp:exec
    volumes: [{<<: *models, read_only: false}, ".:/work", "cache:/cache", "audit:/home/likewise/data"]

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
  cache:
  kafka:
