# A whole Prometheus config for one monitor. For a Prometheus that you already run, copy the job
# and the rule files. See docs/metrics.md.

global:
  evaluation_interval: 30s

rule_files:
  - monitor.rules.yml
  # This one repeats what the monitor's own webhooks tell. Keep one of the two ways.
  - sites.rules.yml

scrape_configs:
  # The rules know the job by this name.
  - job_name: xenia-monitor
    scrape_interval: 30s
    static_configs:
      - targets: ["127.0.0.1:19366"]
    # When the monitor listens beyond loopback, reading needs its [monitor] token:
    # authorization:
    #   credentials_file: /etc/prometheus/xenia-monitor.token

# alerting:
#   alertmanagers:
#     - static_configs:
#         - targets: ["127.0.0.1:9093"]
