# A fleet on one machine. infra/up starts it; docs/fleet.md says how to run it.

x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging: { driver: local }

x-settings: &settings
  STEPWELL_DATABASE_URL: postgres://stepwell:${POSTGRES_PASSWORD:?run infra/up}@postgres:5432/stepwell
  STEPWELL_REDIS_URL: redis://:${REDIS_PASSWORD:?run infra/up}@redis:6379
  STEPWELL_PUBLIC_URL: ${STEPWELL_PUBLIC_URL:-http://127.0.0.1:7420}
  STEPWELL_RETENTION: ${STEPWELL_RETENTION:-}
  STEPWELL_LOG_FORMAT: json
  OTEL_EXPORTER_OTLP_ENDPOINT: http://otel-collector:4318
  OTEL_METRIC_EXPORT_INTERVAL: "15000"

x-stepwell: &stepwell
  <<: *service
  build: { context: ., dockerfile: infra/Dockerfile }
  # Reaps the processes that shell steps leave behind.
  init: true
  # The workspace's owner, since steps write there.
  user: ${STEPWELL_USER:-1000:1000}
  cap_drop: [ALL]
  # Longer than shutdownGrace, so that a worker hands its unfinished steps over before it is killed.
  stop_grace_period: 40s
  # All three get the same settings, since they must agree on limits. A later file wins, and `environment` over all.
  env_file:
    - { path: .env, required: false }
    - infra/withheld.env
    # Otherwise Compose would take a "$" in a secret for a variable, and a " #" for a comment.
    - { path: secrets.env, format: raw }
  environment: *settings
  volumes:
    - ./workspace:/workspace
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

services:
  ledger:
    <<: *stepwell
    command: [serve, ledger]
    environment:
      <<: *settings
      STEPWELL_TOKEN: ${STEPWELL_TOKEN:?run infra/up}
      STEPWELL_SIGN_IN_CLIENT_SECRET: ${STEPWELL_SIGN_IN_CLIENT_SECRET:-}
      STEPWELL_TRACE_URL: "http://127.0.0.1:3000/explore?schemaVersion=1&panes=\
        %7B%22a%22:%7B%22datasource%22:%22tempo%22,%22queries%22:\
        %5B%7B%22refId%22:%22A%22,%22queryType%22:%22traceql%22,%22query%22:%22{traceId}%22%7D%5D%7D%7D"
    ports: ["127.0.0.1:7420:7420"]

  scheduler:
    <<: *stepwell
    command: [serve, scheduler]

  worker:
    <<: *stepwell
    command: [serve, worker]
    deploy: { replicas: 2 }

  postgres:
    <<: *service
    image: postgres:17-alpine
    command: [postgres, -c, max_connections=300]
    shm_size: 256mb
    environment:
      POSTGRES_USER: stepwell
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run infra/up}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, since the server that sets a new database up answers on the socket and then stops.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, stepwell]
      interval: 5s
      start_period: 60s

  # It holds only jobs, which are made again from Postgres, so it saves nothing.
  redis:
    <<: *service
    image: redis:8-alpine
    command:
      [redis-server, --requirepass, "${REDIS_PASSWORD:?run infra/up}", --maxmemory-policy, noeviction, --save, ""]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run infra/up}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s

  # This image and Tempo's have no program to run a health check with.
  otel-collector:
    <<: *service
    image: otel/opentelemetry-collector:0.136.0
    volumes: ["./infra/otel-collector.yaml:/etc/otelcol/config.yaml:ro"]

  tempo:
    <<: *service
    image: grafana/tempo:2.8.2
    command: [-config.file=/etc/tempo.yaml]
    volumes: ["./infra/tempo.yaml:/etc/tempo.yaml:ro", "tempo:/var/tempo"]

  prometheus:
    <<: *service
    image: prom/prometheus:v3.5.0
    command:
      [--config.file=/etc/prometheus/prometheus.yaml, --storage.tsdb.path=/prometheus, --web.enable-otlp-receiver]
    volumes: ["./infra/prometheus.yaml:/etc/prometheus/prometheus.yaml:ro", "prometheus:/prometheus"]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]
      interval: 10s

  grafana:
    <<: *service
    image: grafana/grafana:12.1.1
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run infra/up}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./infra/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./infra/grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]
      interval: 10s
      start_period: 60s

volumes:
  postgres:
  tempo:
  prometheus:
  grafana:
