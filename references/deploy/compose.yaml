# One receiver, two workers and PostgreSQL. README.md says how to prepare ./config and .env.
name: atlasbot

x-atlasbot: &atlasbot
  # The project's image, with the toolchains of ./toolchains.Dockerfile.
  build:
    context: .
    dockerfile: toolchains.Dockerfile
  restart: unless-stopped
  # Longer than server.drain_seconds plus the 10 s that a stopped run gets to hand back.
  stop_grace_period: 40s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file: .env
  environment:
    ATLASBOT_CONFIG: /etc/atlasbot/config.toml
    ATLASBOT_GITHUB__PRIVATE_KEY_FILE: /etc/atlasbot/app.pem
    ATLASBOT_DATABASE_URL: postgres://atlasbot:${POSTGRES_PASSWORD:?set it in .env}@database/atlasbot
    ATLASBOT_LOG_FORMAT: json
  volumes:
    - ./config:/etc/atlasbot:ro
    - data:/var/lib/atlasbot
  depends_on:
    database:
      condition: service_healthy

services:
  receiver:
    <<: *atlasbot
    command: [serve, --no-workers]
    # Put a proxy with TLS in front of this.
    ports: ["127.0.0.1:8080:8080"]

  worker:
    <<: *atlasbot
    # The address is for the image's health check and for Prometheus.
    command: [worker, --listen, "0.0.0.0:8080"]
    deploy:
      replicas: 2

  database:
    image: docker.io/library/postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: atlasbot
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=atlasbot]
      interval: 5s

volumes:
  data:
  database:
