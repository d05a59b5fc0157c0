# The service, its Redis, Prometheus and Grafana. See docs/docker.md.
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
      EARLYRISK_LOG_FORMAT: ${EARLYRISK_LOG_FORMAT:-json}
      # With no value here, each comes from .env or the environment, or stays unset.
      EARLYRISK_INGEST_KEY:
      EARLYRISK_READ_KEY:
      EARLYRISK_REVIEW_KEY:
      EARLYRISK_RETENTION_DAYS:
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
    # At maxmemory it refuses new posts. With none, the kernel would end up killing it.
    command: >-
      redis-server --appendonly yes --appendfsync always --save ""
      --maxmemory ${REDIS_MAXMEMORY:-2gb} --maxmemory-policy noeviction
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
      - ./docker/rules.yml:/etc/prometheus/rules.yml:ro
      - prometheus:/prometheus
    healthcheck:
      test: ["CMD", "wget", "-q", "-O", "/dev/null", "http://127.0.0.1:9090/-/ready"]
      interval: 15s
      timeout: 3s
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      # No accounts, so no password: whoever reaches the port may look, and change nothing.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_SNAPSHOTS_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/earlyrisk.json
      # Each of these would otherwise call another site.
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_ANALYTICS_FEEDBACK_LINKS_ENABLED: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PLUGIN_ADMIN_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_PLUGINS_PUBLIC_KEY_RETRIEVAL_DISABLED: "true"
      GF_SECURITY_DISABLE_GRAVATAR: "true"
    ports:
      - 127.0.0.1:${GRAFANA_PORT:-3000}:3000
    volumes:
      - ./docker/grafana/datasource.yml:/etc/grafana/provisioning/datasources/earlyrisk.yml:ro
      - ./docker/grafana/provider.yml:/etc/grafana/provisioning/dashboards/earlyrisk.yml:ro
      - ./docker/grafana/dashboard.json:/etc/grafana/dashboards/earlyrisk.json:ro
    healthcheck:
      test: ["CMD", "wget", "-q", "-O", "/dev/null", "http://127.0.0.1:3000/api/health"]
      interval: 15s
      timeout: 3s
      start_period: 2m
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
