# With DOMAIN in .env, serves a lab over HTTPS. Without it, serves ./study/study.toml on
# 127.0.0.1:8000. Both use Postgres. See docs/deployment.md.
services:
  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_DB: normstudy
      POSTGRES_USER: normstudy
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Put POSTGRES_PASSWORD=... in a file named .env}
    volumes:
      - answers:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the image's first-run set-up answers on the socket before it is ready.
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "normstudy"]
      interval: 5s
      retries: 12

  survey:
    build: .
    restart: unless-stopped
    command:
      - sh
      - -c
      - >-
        if [ "$$DOMAIN" ]; then exec normstudy lab /tmp/lab --url "https://$$DOMAIN";
        else exec normstudy serve study.toml; fi
    depends_on:
      database:
        condition: service_healthy
    environment:
      DOMAIN: ${DOMAIN:-}
      NORMSTUDY_DATABASE_URL: postgresql://normstudy@database/normstudy
      PGPASSWORD: ${POSTGRES_PASSWORD:?Put POSTGRES_PASSWORD=... in a file named .env}
      HOME: /tmp  # NORMSTUDY_USER has no home directory in the image
      PROLIFIC_TOKEN: ${PROLIFIC_TOKEN:-}
      OPENAI_API_KEY:
      OPENAI_BASE_URL:
      NORMSTUDY_CACHE: /cache  # has the answers of hosted models, which cost money
      AWS_ACCESS_KEY_ID: ${AWS_ACCESS_KEY_ID:-}
      AWS_SECRET_ACCESS_KEY: ${AWS_SECRET_ACCESS_KEY:-}
    # The owner of ./study, so that `backup` and `export` can write there.
    user: "${NORMSTUDY_USER:-10001}"
    volumes:
      - ./study:/study
      - cache:/cache
    ports:
      - "127.0.0.1:8000:8000"
    # A launch requests the lab's own public URL, which some networks do not route back.
    extra_hosts:
      - "${DOMAIN:-unused.invalid}:host-gateway"

  caddy:
    image: caddy:2
    restart: unless-stopped
    init: true
    # It sees participants' own addresses, and without DOMAIN it takes no port.
    network_mode: host
    command:
      - sh
      - -c
      - if [ "$$DOMAIN" ]; then exec caddy run --config /etc/caddy/Caddyfile; else exec sleep infinity; fi
    environment:
      DOMAIN: ${DOMAIN:-}
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data

volumes:
  answers:
  cache:
  certificates:
