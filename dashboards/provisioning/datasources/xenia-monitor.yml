# Leave this out if Grafana already knows your Prometheus: each dashboard lets you pick one.
apiVersion: 1

datasources:
  - name: Prometheus (xenia-monitor)
    uid: xenia-monitor-prometheus
    type: prometheus
    access: proxy
    url: http://127.0.0.1:9090
    jsonData:
      # The job's scrape_interval, from which Grafana works out the window of a rate.
      timeInterval: 30s
