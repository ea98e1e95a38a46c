# Incidents, for those who alert through Prometheus and not through the monitor's webhooks.
# Each alert carries its site's labels as label_NAME. An incident is already confirmed, so none
# waits. The monitor's silences and maintenance windows do not apply here.

groups:
  - name: xenia-sites
    rules:
      - alert: XeniaSiteDrifted
        expr: |
          xenia_site_info and on (job, instance, site)
          xenia_incident_opened_timestamp_seconds{kind="drift", severity="critical"}
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.site }} has lost something that it promised."
          runbook: docs/metrics.md#xeniasitedrifted

      - alert: XeniaSiteDrifted
        expr: |
          xenia_site_info and on (job, instance, site)
          xenia_incident_opened_timestamp_seconds{kind="drift", severity="warning"}
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.site }} has changed what it promised."
          runbook: docs/metrics.md#xeniasitedrifted

      - alert: XeniaSiteUnavailable
        expr: |
          xenia_site_info and on (job, instance, site)
          xenia_incident_opened_timestamp_seconds{kind="unavailable"}
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.site }} is unavailable."
          runbook: docs/metrics.md#xeniasiteunavailable

      - alert: XeniaSiteStale
        expr: |
          xenia_site_info and on (job, instance, site)
          xenia_incident_opened_timestamp_seconds{kind="stale"}
        labels:
          severity: warning
        annotations:
          summary: "A result of {{ $labels.site }} has expired, and checks cannot tell."
          runbook: docs/metrics.md#xeniasitestale

      - alert: XeniaSiteExpiring
        expr: |
          xenia_site_info and on (job, instance, site)
          xenia_incident_opened_timestamp_seconds{kind="expiring"}
        labels:
          severity: warning
        annotations:
          summary: "Evidence or a certificate of {{ $labels.site }} is near its end."
          runbook: docs/metrics.md#xeniasiteexpiring
