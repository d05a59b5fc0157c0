global:
  scrape_interval: 15s

scrape_configs:
  - job_name: earlyrisk
    metrics_path: /metrics
    static_configs:
      - targets: ["earlyrisk:8000"]
