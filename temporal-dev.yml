# PostgreSQL, Temporal and its Web UI, for running them apart from reelin:
#
#   docker compose -f temporal-dev.yml up -d --wait
#   reelin serve --database-url postgres://reelin:reelin@127.0.0.1:5432/reelin \
#                --temporal-address 127.0.0.1:7233
#
# For development: Temporal and its UI admit anyone who reaches their ports.
name: reelin-dev

services:
  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: reelin
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-reelin}
      POSTGRES_DB: reelin
    ports: ["127.0.0.1:5432:5432"]
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, reelin]
      interval: 2s
      retries: 30

  # Creates its two databases and the namespace "default" at its first start.
  temporal:
    image: temporalio/auto-setup:1.29.1
    depends_on:
      postgres: { condition: service_healthy }
    environment:
      DB: postgres12
      DB_PORT: "5432"
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: reelin
      POSTGRES_PWD: ${POSTGRES_PASSWORD:-reelin}
      TEMPORAL_VERSION_CHECK_DISABLED: "1"
    ports: ["127.0.0.1:7233:7233"]
    healthcheck:
      test: [CMD, temporal, operator, namespace, describe, --namespace, default, --address, "temporal:7233"]
      interval: 3s
      retries: 60

  ui:
    image: temporalio/ui:2.34.0
    depends_on:
      temporal: { condition: service_healthy }
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_NOTIFY_ON_NEW_VERSION: "false"
    ports: ["127.0.0.1:8233:8080"]

volumes:
  postgres:
