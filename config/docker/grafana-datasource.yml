# Grafana's data source in compose.yaml.
apiVersion: 1

datasources:
  - name: Prometheus (xenia-monitor)
    uid: xenia-monitor-prometheus
    type: prometheus
    access: proxy
    url: http://prometheus:9090
    isDefault: true
    jsonData:
      # The job's scrape_interval, from which Grafana works out the window of a rate.
      timeInterval: 30s
