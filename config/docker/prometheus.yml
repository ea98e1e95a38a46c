# Prometheus's config in compose.yaml, which mounts config/prometheus at /etc/prometheus/rules.

global:
  evaluation_interval: 30s

rule_files:
  - /etc/prometheus/rules/*.rules.yml

scrape_configs:
  # The rules know the job by this name.
  - job_name: xenia-monitor
    scrape_interval: 30s
    static_configs:
      - targets: ["monitor:19366"]
    authorization:
      credentials_file: /run/secrets/token
