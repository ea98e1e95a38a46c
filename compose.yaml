# The monitor on config/sites.toml, Prometheus with its rules, and Grafana with its dashboards.
# See docs/docker.md.
name: xenia-monitor

services:
  monitor:
    build: .
    restart: unless-stopped
    # For the variables that your config names, such as a webhook's URL.
    env_file:
      - path: .env
        required: false
    environment:
      XENIA_MONITOR_TOKEN: ${XENIA_MONITOR_TOKEN:?run (umask 077; echo XENIA_MONITOR_TOKEN=`openssl rand -hex 32` >> .env)}
      # In .env too, but not the monitor's to know.
      GRAFANA_PASSWORD: ""
    ports:
      - 127.0.0.1:19366:19366
    volumes:
      - ./config:/etc/xenia-monitor:ro
      - monitor:/var/lib/xenia-monitor
    read_only: true
    tmpfs:
      - /tmp:exec
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  prometheus:
    image: prom/prometheus:v3.13.2
    restart: unless-stopped
    ports:
      - 127.0.0.1:9090:9090
    volumes:
      - ./config/docker/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./config/prometheus:/etc/prometheus/rules:ro
      - prometheus:/prometheus
    secrets:
      # Prometheus runs as nobody. Compose sets this mode only on a secret from the environment:
      # one from a file would keep the host's owner and mode.
      - source: token
        mode: 0444

  grafana:
    image: grafana/grafana:13.1.3
    restart: unless-stopped
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run (umask 077; echo GRAFANA_PASSWORD=`openssl rand -hex 16` >> .env)}
    ports:
      - 127.0.0.1:3000:3000
    volumes:
      - ./config/docker/grafana-datasource.yml:/etc/grafana/provisioning/datasources/xenia-monitor.yml:ro
      - ./dashboards/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./dashboards:/var/lib/grafana/dashboards/xenia-monitor:ro
      - grafana:/var/lib/grafana

secrets:
  token:
    environment: XENIA_MONITOR_TOKEN

volumes:
  monitor:
  prometheus:
  grafana:
