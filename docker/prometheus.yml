global:
  scrape_interval: 15s
  evaluation_interval: 1m

rule_files: [rules.yml]

scrape_configs:
  - job_name: earlyrisk
    metrics_path: /metrics
    static_configs:
      - targets: ["earlyrisk:8000"]
