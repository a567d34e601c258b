# One host, with PostgreSQL and Redis. The steps are in docs/how-to/deploy.md.
name: voicelab

x-lab: &lab
  build: {context: .., dockerfile: deploy/Dockerfile}
  restart: unless-stopped
  init: true
  environment:
    SECRET_KEY: ${SECRET_KEY:?Set SECRET_KEY in deploy/.env}
    PUBLIC_URL: ${PUBLIC_URL:-}
    DATABASE_URL: postgresql://lab:${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in deploy/.env}@database/lab
    REDIS_URL: redis://redis:6379/0
    MODEL_SERVER_URL: http://models:8001/v1
    # This host's proxy arrives from the gateway of Docker's network.
    FORWARDED_ALLOW_IPS: 172.16.0.0/12,192.168.0.0/16
  volumes: [data:/data]
  depends_on:
    database: {condition: service_healthy}
    redis: {condition: service_started}

services:
  web:
    <<: *lab
    command: voicelab web --host 0.0.0.0 --port 8000
    ports: ["127.0.0.1:8000:8000"]
  calls:
    <<: *lab
    command: voicelab worker calls
  reviews:
    <<: *lab
    command: voicelab worker reviews
    cpu_shares: 128
  default:
    <<: *lab
    command: voicelab worker default
  models:
    <<: *lab
    command: python -m voicelab.modelserver --host 0.0.0.0 --port 8001 --allow-host models
  database:
    image: postgres:15
    restart: unless-stopped
    command: postgres -c max_connections=200
    environment:
      POSTGRES_USER: lab
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username lab
      interval: 5s
  redis:
    image: redis:7
    restart: unless-stopped

volumes:
  data:
  database:
