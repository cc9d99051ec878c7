# Accrue with Kafka, Confluent's Schema Registry and PostgreSQL, for one machine.
services:
  kafka:
    image: confluentinc/cp-kafka:8.0.0
    environment:
      CLUSTER_ID: YWNjcnVlLWNvbXBvc2UtMQ
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_NUM_PARTITIONS: 4
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    volumes:
      - kafka:/var/lib/kafka/data
    healthcheck:
      test: [CMD, kafka-topics, --bootstrap-server, "kafka:9092", --list]
      interval: 10s
      timeout: 20s
      retries: 12

  topic:
    image: confluentinc/cp-kafka:8.0.0
    depends_on:
      kafka: {condition: service_healthy}
    command: kafka-topics --bootstrap-server kafka:9092 --create --if-not-exists --topic likes

  registry:
    image: confluentinc/cp-schema-registry:8.0.0
    depends_on:
      kafka: {condition: service_healthy}
    environment:
      SCHEMA_REGISTRY_HOST_NAME: registry
      SCHEMA_REGISTRY_LISTENERS: http://0.0.0.0:8081
      SCHEMA_REGISTRY_KAFKASTORE_BOOTSTRAP_SERVERS: PLAINTEXT://kafka:9092
    healthcheck:
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/localhost/8081"]
      interval: 5s
      retries: 24

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: accrue
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for PostgreSQL}
    ports:
      - 127.0.0.1:5432:5432
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, localhost, --username, accrue]
      interval: 5s
      retries: 12

  stream:
    build:
      context: ../..
      dockerfile: deploy/Dockerfile
    depends_on:
      topic: {condition: service_completed_successfully}
      registry: {condition: service_healthy}
      postgres: {condition: service_healthy}
    environment:
      ACCRUE_WEB_TOKEN: ${ACCRUE_WEB_TOKEN:?choose a token of 16 characters or more for the page}
      DBT_ENV_SECRET_PASSWORD: ${POSTGRES_PASSWORD}
    ports:
      - 127.0.0.1:8642:8642
    volumes:
      - ./accrue.yml:/project/accrue.yml:ro
      - ./profiles.yml:/project/profiles.yml:ro
      - state:/project/.accrue
    restart: unless-stopped
    stop_grace_period: 30s
    healthcheck:
      test: [CMD, wget, -qO-, "http://127.0.0.1:8642/health/ready"]
      interval: 10s
      start_period: 2m

volumes:
  kafka:
  postgres:
  state:
