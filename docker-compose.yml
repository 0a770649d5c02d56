# The five services on NATS and Postgres. docs/operations/deployment.md has the details.
#
#   docker compose up --build --wait
#   docker compose run --rm secrets --show    prints the master key
name: toolgate

x-container: &container
  read_only: true
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']
  # For the os.environ/ references in your config.
  env_file: [{ path: .env, required: false }]

x-mounts:
  - &config ${CONFIG_DIR:-./examples}:/app/config:ro
  - &shared-secrets shared-secrets:/secrets/shared:ro
  - &database-secrets database-secrets:/secrets/database:ro

x-service: &service
  <<: *container
  restart: unless-stopped
  stop_grace_period: 65s
  # Each service's command starts with its entry point.
  entrypoint: [tini, --, node, --max-semi-space-size=16, --env-file=/secrets/shared/toolgate.env]
  environment:
    TOOLGATE_CONFIG: /app/config/config.yaml
  volumes: [*config, *shared-secrets]
  tmpfs: [/tmp]
  depends_on:
    nats: { condition: service_healthy }
  healthcheck:
    test:
      - CMD
      - node
      - --eval
      - "fetch('http://127.0.0.1:4000/health/readiness').then(({ ok }) => process.exit(ok ? 0 : 1))"
    interval: 10s
    start_period: 90s
    start_interval: 1s

x-database-client: &database-client
  entrypoint:
    - tini
    - --
    - node
    - --max-semi-space-size=16
    - --env-file=/secrets/shared/toolgate.env
    - --env-file=/secrets/database/toolgate.env
  volumes: [*config, *shared-secrets, *database-secrets, 'models:/home/node/.cache']
  networks: [default, database]

x-database-service: &database-service
  <<: [*database-client, *service]
  depends_on:
    nats: { condition: service_healthy }
    migrate: { condition: service_completed_successfully }

services:
  gateway:
    <<: *service
    build: { context: ., target: gateway }
    command: [/app/apps/gateway/dist/main.js, --metrics-port, '9464']
    ports: ['127.0.0.1:${GATEWAY_PORT:-4000}:4000']

  key-service:
    <<: *database-service
    build: { context: ., target: key-service }
    command: [/app/apps/key-service/dist/main.js]

  catalog-service:
    <<: *database-service
    build: { context: ., target: catalog-service }
    command: [/app/apps/catalog-service/dist/main.js]

  registry-service:
    <<: *database-service
    build: { context: ., target: registry-service }
    command: [/app/apps/registry-service/dist/main.js]

  executor-service:
    <<: *service
    build: { context: ., target: executor-service }
    command: [/app/apps/executor-service/dist/main.js]
    # npx and uvx keep their downloads in the home directory.
    volumes: [*config, *shared-secrets, 'executor-home:/home/node']
    # A tmpfs is noexec by default, and some servers run what they unpack there.
    tmpfs: ['/tmp:exec']

  secrets:
    <<: *container
    build: .
    entrypoint: [node, /app/infra/compose/secrets.js, /secrets]
    command: []
    volumes: ['shared-secrets:/secrets/shared', 'database-secrets:/secrets/database']
    network_mode: none

  migrate:
    <<: [*database-client, *container]
    build: .
    entrypoint:
      - tini
      - --
      - node
      - --env-file=/secrets/shared/toolgate.env
      - --env-file=/secrets/database/toolgate.env
      - /app/bin/toolgate.js
    command: [migrate]
    environment:
      TOOLGATE_CONFIG: /app/config/config.yaml
    tmpfs: [/tmp]
    depends_on:
      postgres: { condition: service_healthy }

  nats:
    image: nats:2.11-alpine
    restart: unless-stopped
    entrypoint: [sh, -ac, '. /secrets/shared/nats.env && exec nats-server "$$@"', --]
    command: [--config, /etc/toolgate/nats.conf, --http_port, '8222']
    env_file: [{ path: .env, required: false }]
    volumes: ['./infra/nats:/etc/toolgate:ro', *shared-secrets]
    depends_on:
      secrets: { condition: service_completed_successfully }
    healthcheck:
      test: [CMD, wget, -q, --spider, 'http://127.0.0.1:8222/healthz']
      interval: 3s

  postgres:
    image: pgvector/pgvector:0.8.1-pg18
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: toolgate
      POSTGRES_PASSWORD_FILE: /secrets/database/password
    volumes: ['postgres:/var/lib/postgresql', *database-secrets]
    networks: [database]
    depends_on:
      secrets: { condition: service_completed_successfully }
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, toolgate]
      interval: 3s
      start_period: 60s

  # `--profile bus` opens NATS to teams. A profile cannot add a port to a service, so this one forwards it.
  bus:
    profiles: [bus]
    image: alpine/socat:1.8.0.3
    restart: unless-stopped
    command: ['TCP-LISTEN:4222,fork,reuseaddr,nodelay', 'TCP:nats:4222,nodelay']
    ports: ['127.0.0.1:${BUS_PORT:-4222}:4222']
    depends_on:
      nats: { condition: service_healthy }

networks:
  database: { internal: true }

volumes:
  postgres:
  shared-secrets:
  database-secrets:
  models:
  executor-home:
