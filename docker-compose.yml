# The service, its Redis and Prometheus. See docs/docker.md.
name: earlyrisk

services:
  earlyrisk:
    image: earlyrisk:cpu
    pull_policy: build
    build:
      context: .
      dockerfile: docker/Dockerfile
    environment:
      EARLYRISK_API_KEY: ${EARLYRISK_API_KEY:?set it to a long random secret, in .env or the environment}
      EARLYRISK_REDIS_URL: redis://redis:6379/0
      EARLYRISK_DETECTOR: ${EARLYRISK_DETECTOR:-depression;gambling}
    ports:
      - 127.0.0.1:${EARLYRISK_PORT:-8000}:8000
    volumes:
      - huggingface:/cache
    networks: [default, store]
    depends_on:
      redis:
        condition: service_healthy
    # The health check, on /readyz, is the image's own.
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 30s
    restart: unless-stopped

  redis:
    image: redis:7.4-alpine
    # An answered post must survive a crash, and no user's state may be evicted.
    # No snapshots, which would be a second copy of the posts for an erasure to miss.
    command: >-
      redis-server --appendonly yes --appendfsync always --maxmemory-policy noeviction --save ""
    volumes:
      - redis:/data
    networks: [store]
    healthcheck:
      # While it loads its data, Redis answers, but not with PONG.
      test: ["CMD-SHELL", "redis-cli ping | grep -q PONG"]
      interval: 5s
      timeout: 3s
      start_period: 5m
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    ports:
      - 127.0.0.1:${PROMETHEUS_PORT:-9090}:9090
    volumes:
      - ./docker/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - prometheus:/prometheus
    healthcheck:
      test: ["CMD", "wget", "-q", "-O", "/dev/null", "http://127.0.0.1:9090/-/ready"]
      interval: 15s
      timeout: 3s
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped

networks:
  # Redis has no password: only the service shares its network, which leads nowhere else.
  store:
    internal: true

volumes:
  huggingface:
  prometheus:
  redis:
