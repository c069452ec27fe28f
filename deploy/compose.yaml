# The cluster on one machine. See docs/operations.md.
#
#   interlock cluster secrets deploy/secrets
#   docker compose -f deploy/compose.yaml up --build
name: interlock

x-nats: &nats
  image: nats:2.15-alpine
  working_dir: /etc/interlock
  entrypoint:
    - nats-server
    - --config=nats/server.conf
    - --store_dir=/data
    - --http_port=8222
    - --routes=nats://nats-0.nats:6222,nats://nats-1.nats:6222,nats://nats-2.nats:6222
  healthcheck:
    test: [CMD, wget, -q, --spider, "http://127.0.0.1:8222/healthz"]
    interval: 2s
    start_period: 1m
  restart: unless-stopped

x-settings: &settings
  INTERLOCK_NATS_URL_FILE: /run/interlock/nats_url
  SSL_CERT_FILE: /run/interlock/ca.crt

x-service: &service
  image: interlock
  pull_policy: never
  environment: *settings
  depends_on:
    setup: { condition: service_completed_successfully }
  deploy: { replicas: 2 }
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 1m
  restart: unless-stopped

services:
  nats-0:
    <<: *nats
    command: [--name=nats-0]
    networks: { default: { aliases: [nats-0.nats] } }
    ports: ["127.0.0.1:8081:4222"]
    volumes: [./nats:/etc/interlock/nats:ro, ./secrets/nats:/etc/interlock/secrets/nats:ro, nats-0:/data]

  nats-1:
    <<: *nats
    command: [--name=nats-1]
    networks: { default: { aliases: [nats-1.nats] } }
    volumes: [./nats:/etc/interlock/nats:ro, ./secrets/nats:/etc/interlock/secrets/nats:ro, nats-1:/data]

  nats-2:
    <<: *nats
    command: [--name=nats-2]
    networks: { default: { aliases: [nats-2.nats] } }
    volumes: [./nats:/etc/interlock/nats:ro, ./secrets/nats:/etc/interlock/secrets/nats:ro, nats-2:/data]

  clickhouse:
    image: clickhouse/clickhouse-server:26.7
    env_file: [secrets/clickhouse/passwords.env]
    volumes:
      - ./clickhouse/users.xml:/etc/clickhouse-server/users.d/interlock.xml:ro
      - ./clickhouse/tls.xml:/etc/clickhouse-server/config.d/tls.xml:ro
      - ./secrets/clickhouse:/run/interlock:ro
      - lake:/var/lib/clickhouse
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.2.0
    env_file: [secrets/grafana/passwords.env]
    environment:
      GF_PLUGINS_PREINSTALL_SYNC: grafana-clickhouse-datasource
      INTERLOCK_CLICKHOUSE_HOST: clickhouse
      INTERLOCK_CLICKHOUSE_PORT: "8123"
      INTERLOCK_CLICKHOUSE_USER: interlock_auditor
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ../dashboards/grafana/provisioning:/etc/grafana/provisioning:ro
      - ../dashboards/grafana/dashboards:/var/lib/grafana/dashboards/interlock:ro
    restart: unless-stopped

  setup:
    image: interlock
    build: { context: .., dockerfile: deploy/Dockerfile }
    command: [cluster, setup]
    environment: *settings
    volumes: [./secrets/setup:/run/interlock:ro]
    depends_on:
      nats-0: { condition: service_healthy }
      nats-1: { condition: service_healthy }
      nats-2: { condition: service_healthy }

  gateway:
    <<: *service
    command: [run, gateway]
    volumes: [./secrets/gateway:/run/interlock:ro]
    environment:
      <<: *settings
      INTERLOCK_TLS_CERT_FILE: /run/interlock/tls.crt
      INTERLOCK_TLS_KEY_FILE: /run/interlock/tls.key
    deploy: { replicas: 1 } # a port has one owner
    ports: ["127.0.0.1:8080:8080"]

  console:
    <<: *service
    command: [run, console]
    volumes: [./secrets/console:/run/interlock:ro]
    environment:
      <<: *settings
      INTERLOCK_TLS_CERT_FILE: /run/interlock/tls.crt
      INTERLOCK_TLS_KEY_FILE: /run/interlock/tls.key
    deploy: { replicas: 1 } # a port has one owner
    ports: ["127.0.0.1:8090:8080"]

  intent:
    <<: *service
    command: [run, intent]
    volumes: [./secrets/intent:/run/interlock:ro]

  plan:
    <<: *service
    command: [run, plan]
    volumes: [./secrets/plan:/run/interlock:ro]

  toolgate:
    <<: *service
    command: [run, toolgate]
    volumes: [./secrets/toolgate:/run/interlock:ro]

  redact:
    <<: *service
    command: [run, redact]
    volumes: [./secrets/redact:/run/interlock:ro]

  history:
    <<: *service
    command: [run, history]
    volumes: [./secrets/history:/run/interlock:ro]

  audit:
    <<: *service
    command: [run, audit]
    volumes: [./secrets/audit:/run/interlock:ro]
    environment:
      <<: *settings
      INTERLOCK_SIGNING_KEY_FILE: /run/interlock/signing_key
      INTERLOCK_CLICKHOUSE_URL_FILE: /run/interlock/clickhouse_url

  control:
    <<: *service
    command: [run, control]
    volumes: [./secrets/control:/run/interlock:ro]
    environment:
      <<: *settings
      INTERLOCK_ADMIN_KEY_FILE: /run/interlock/admin_key

volumes:
  nats-0:
  nats-1:
  nats-2:
  lake:
