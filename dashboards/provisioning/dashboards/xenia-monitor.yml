apiVersion: 1

providers:
  - name: xenia-monitor
    type: file
    folder: xenia-monitor
    options:
      # Where fleet.json, site.json and monitor.json were copied.
      path: /var/lib/grafana/dashboards/xenia-monitor
