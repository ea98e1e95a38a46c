# What the monitor cannot be relied on to tell: that it is down, behind, or cannot deliver.

groups:
  - name: xenia-monitor
    rules:
      - alert: XeniaMonitorDown
        expr: up{job="xenia-monitor"} == 0
        for: 3m
        labels:
          severity: critical
        annotations:
          summary: "The monitor at {{ $labels.instance }} does not answer, so no drift is being told."
          runbook: docs/metrics.md#xeniamonitordown

      - alert: XeniaMonitorMissing
        expr: absent(up{job="xenia-monitor"})
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "Prometheus has no monitor to scrape."
          runbook: docs/metrics.md#xeniamonitormissing

      - alert: XeniaMonitorRestarting
        expr: changes(process_start_time_seconds{job="xenia-monitor"}[30m]) > 3
        labels:
          severity: warning
        annotations:
          summary: "The monitor at {{ $labels.instance }} started {{ $value }} times in 30 minutes."
          runbook: docs/metrics.md#xeniamonitorrestarting

      - alert: XeniaMonitorUnhealthy
        expr: xenia_healthy == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "The monitor at {{ $labels.instance }} is not completing and storing its checks."
          runbook: docs/metrics.md#xeniamonitorunhealthy

      - alert: XeniaMonitorBehind
        expr: time() - xenia_schedule_first_due_timestamp_seconds > 300
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "The monitor at {{ $labels.instance }} is {{ $value | humanizeDuration }} behind its schedule."
          runbook: docs/metrics.md#xeniamonitorbehind

      - alert: XeniaMonitorBlind
        expr: xenia_incidents_open{kind="blind"} > 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "The monitor at {{ $labels.instance }} can reach nothing, and suspects its own network."
          runbook: docs/metrics.md#xeniamonitorblind

      - alert: XeniaDatabaseUnreadable
        expr: xenia_database_readable == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "The monitor at {{ $labels.instance }} cannot read its database."
          runbook: docs/metrics.md#xeniadatabaseunreadable

      - alert: XeniaConfigRefused
        expr: xenia_config_last_reload_successful == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "The monitor at {{ $labels.instance }} refused its new config, and runs on the old one."
          runbook: docs/metrics.md#xeniaconfigrefused

      - alert: XeniaDeliveriesStuck
        expr: time() - xenia_deliveries_oldest_pending_timestamp_seconds > 600
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "An alert has waited {{ $value | humanizeDuration }} for the webhook {{ $labels.webhook }}."
          runbook: docs/metrics.md#xeniadeliveriesstuck

      - alert: XeniaDeliveryGivenUp
        expr: increase(xenia_deliveries_total{result="given_up"}[1h]) > 0
        labels:
          severity: critical
        annotations:
          summary: "An alert for the webhook {{ $labels.webhook }} was given up."
          runbook: docs/metrics.md#xeniadeliverygivenup

  # Trends, for reports and for thresholds of your own. None alerts, since a loss behind one is
  # already an incident. A site that is no longer watched drops out at once.
  - name: xenia-trends
    # They read a day of each site's samples. At 5m, a result would go stale before the next.
    interval: 4m
    rules:
      - record: site:xenia_site_up:avg1d
        expr: avg_over_time(xenia_site_up[1d]) and on (job, instance, site) xenia_site_info

      - record: site:xenia_listing_size_tokens:delta1d
        expr: xenia_listing_size_tokens - xenia_listing_size_tokens offset 1d

      - record: client:xenia_client_refusals:servers
        expr: sum without (site) (xenia_client_refusals > bool 0)

      - record: profile:xenia_check_duration_seconds:p99_1h
        # The comparison drops a profile that had no check, whose quantile is NaN.
        expr: histogram_quantile(0.99, rate(xenia_check_duration_seconds_bucket[1h])) >= 0
