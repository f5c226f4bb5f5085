# POSTGRES_PASSWORD=$(openssl rand -hex 16) docker compose -f deploy/compose.yaml up
name: thespider
services:
  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: thespider
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password of letters and digits for the database}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=thespider]
      interval: 5s
      retries: 12

  server:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    restart: unless-stopped
    init: true
    command: [server, start, --host, 0.0.0.0, --workers, "2"]
    environment:
      THESPIDER_DATABASE_URL: postgresql://thespider:${POSTGRES_PASSWORD}@database/thespider
      THESPIDER_PUBLIC_URL: ${THESPIDER_PUBLIC_URL:-http://localhost:8750}
    ports:
      - 127.0.0.1:8750:8750  # put a TLS proxy in front
    depends_on:
      database:
        condition: service_healthy

volumes:
  database:
