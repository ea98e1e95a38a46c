# promtool test rules config/prometheus/rules.test.yml

rule_files:
  - monitor.rules.yml
  - sites.rules.yml

evaluation_interval: 1m

tests:
  - name: a restart is quiet, and staying down is not
    interval: 1m
    input_series:
      - series: 'up{job="xenia-monitor", instance="mon:19366"}'
        values: 1 0 0 1 0x5 1
    alert_rule_test:
      - { alertname: XeniaMonitorDown, eval_time: 2m, exp_alerts: [] }
      - alertname: XeniaMonitorDown
        eval_time: 8m
        exp_alerts:
          - exp_labels: { severity: critical, job: xenia-monitor, instance: "mon:19366" }
            exp_annotations:
              summary: The monitor at mon:19366 does not answer, so no drift is being told.
              runbook: docs/metrics.md#xeniamonitordown
      - { alertname: XeniaMonitorDown, eval_time: 10m, exp_alerts: [] }

  - name: a job with no target is noticed
    interval: 1m
    input_series:
      - series: 'up{job="xenia-monitor", instance="mon:19366"}'
        values: 1 1 stale
    alert_rule_test:
      - { alertname: XeniaMonitorMissing, eval_time: 5m, exp_alerts: [] }
      - alertname: XeniaMonitorMissing
        eval_time: 8m
        exp_alerts:
          - exp_labels: { severity: critical, job: xenia-monitor }
            exp_annotations:
              summary: Prometheus has no monitor to scrape.
              runbook: docs/metrics.md#xeniamonitormissing

  - name: a crash loop is noticed although each scrape succeeds
    interval: 1m
    input_series:
      - series: 'process_start_time_seconds{job="xenia-monitor", instance="mon:19366"}'
        values: 0+60x4 240x40
    alert_rule_test:
      - { alertname: XeniaMonitorRestarting, eval_time: 3m, exp_alerts: [] }
      - alertname: XeniaMonitorRestarting
        eval_time: 5m
        exp_alerts:
          - exp_labels: { severity: warning, job: xenia-monitor, instance: "mon:19366" }
            exp_annotations:
              summary: The monitor at mon:19366 started 4 times in 30 minutes.
              runbook: docs/metrics.md#xeniamonitorrestarting
      - { alertname: XeniaMonitorRestarting, eval_time: 40m, exp_alerts: [] }

  - name: being unhealthy fires after five minutes
    interval: 1m
    input_series:
      - series: 'xenia_healthy{job="xenia-monitor", instance="mon:19366"}'
        values: 1 0x6 1
    alert_rule_test:
      - { alertname: XeniaMonitorUnhealthy, eval_time: 5m, exp_alerts: [] }
      - alertname: XeniaMonitorUnhealthy
        eval_time: 7m
        exp_alerts:
          - exp_labels: { severity: critical, job: xenia-monitor, instance: "mon:19366" }
            exp_annotations:
              summary: The monitor at mon:19366 is not completing and storing its checks.
              runbook: docs/metrics.md#xeniamonitorunhealthy
      - { alertname: XeniaMonitorUnhealthy, eval_time: 8m, exp_alerts: [] }

  - name: a schedule that stops moving fires, until it has caught up
    interval: 1m
    input_series:
      - series: 'xenia_schedule_first_due_timestamp_seconds{job="xenia-monitor", instance="mon:19366"}'
        values: 0+60x10 600x24 2160+60x5
    alert_rule_test:
      - { alertname: XeniaMonitorBehind, eval_time: 30m, exp_alerts: [] }
      - alertname: XeniaMonitorBehind
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: warning, job: xenia-monitor, instance: "mon:19366" }
            exp_annotations:
              summary: The monitor at mon:19366 is 25m 0s behind its schedule.
              runbook: docs/metrics.md#xeniamonitorbehind
      - { alertname: XeniaMonitorBehind, eval_time: 37m, exp_alerts: [] }

  - name: only a blind incident blames the monitor's network
    interval: 1m
    input_series:
      - series: 'xenia_incidents_open{job="xenia-monitor", instance="mon:19366", kind="blind"}'
        values: 0x5 1x6 0
      - series: 'xenia_incidents_open{job="xenia-monitor", instance="mon:19366", kind="drift"}'
        values: 1x13
    alert_rule_test:
      - { alertname: XeniaMonitorBlind, eval_time: 8m, exp_alerts: [] }
      - alertname: XeniaMonitorBlind
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: critical, job: xenia-monitor, instance: "mon:19366", kind: blind }
            exp_annotations:
              summary: The monitor at mon:19366 can reach nothing, and suspects its own network.
              runbook: docs/metrics.md#xeniamonitorblind
      - { alertname: XeniaMonitorBlind, eval_time: 13m, exp_alerts: [] }

  - name: one failed read is quiet
    interval: 1m
    input_series:
      - series: 'xenia_database_readable{job="xenia-monitor", instance="mon:19366"}'
        values: 1 0 1 0x6 1
    alert_rule_test:
      - { alertname: XeniaDatabaseUnreadable, eval_time: 1m, exp_alerts: [] }
      - alertname: XeniaDatabaseUnreadable
        eval_time: 9m
        exp_alerts:
          - exp_labels: { severity: critical, job: xenia-monitor, instance: "mon:19366" }
            exp_annotations:
              summary: The monitor at mon:19366 cannot read its database.
              runbook: docs/metrics.md#xeniadatabaseunreadable
      - { alertname: XeniaDatabaseUnreadable, eval_time: 10m, exp_alerts: [] }

  - name: a refused config leaves time to mend it
    interval: 1m
    input_series:
      - series: 'xenia_config_last_reload_successful{job="xenia-monitor", instance="mon:19366"}'
        values: 1 0x12 1
    alert_rule_test:
      - { alertname: XeniaConfigRefused, eval_time: 9m, exp_alerts: [] }
      - alertname: XeniaConfigRefused
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: warning, job: xenia-monitor, instance: "mon:19366" }
            exp_annotations:
              summary: The monitor at mon:19366 refused its new config, and runs on the old one.
              runbook: docs/metrics.md#xeniaconfigrefused
      - { alertname: XeniaConfigRefused, eval_time: 14m, exp_alerts: [] }

  - name: a delivery that waits fires, until it is sent
    interval: 1m
    input_series:
      - series: 'xenia_deliveries_oldest_pending_timestamp_seconds{job="xenia-monitor", instance="mon:19366", webhook="ops"}'
        values: 0x20 stale
    alert_rule_test:
      - { alertname: XeniaDeliveriesStuck, eval_time: 12m, exp_alerts: [] }
      - alertname: XeniaDeliveriesStuck
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: critical, job: xenia-monitor, instance: "mon:19366", webhook: ops }
            exp_annotations:
              summary: An alert has waited 20m 0s for the webhook ops.
              runbook: docs/metrics.md#xeniadeliveriesstuck
      - { alertname: XeniaDeliveriesStuck, eval_time: 21m, exp_alerts: [] }

  - name: giving up fires for an hour, and a failed attempt does not
    interval: 1m
    input_series:
      - series: 'xenia_deliveries_total{job="xenia-monitor", instance="mon:19366", webhook="ops", result="given_up"}'
        values: 0x5 1x70
      - series: 'xenia_deliveries_total{job="xenia-monitor", instance="mon:19366", webhook="ops", result="failed"}'
        values: 0+1x75
    alert_rule_test:
      - { alertname: XeniaDeliveryGivenUp, eval_time: 5m, exp_alerts: [] }
      - alertname: XeniaDeliveryGivenUp
        eval_time: 7m
        exp_alerts:
          - exp_labels: { severity: critical, job: xenia-monitor, instance: "mon:19366", webhook: ops, result: given_up }
            exp_annotations:
              summary: An alert for the webhook ops was given up.
              runbook: docs/metrics.md#xeniadeliverygivenup
      - { alertname: XeniaDeliveryGivenUp, eval_time: 70m, exp_alerts: [] }

  - name: an open drift incident fires with its site's labels
    interval: 1m
    input_series:
      - series: 'xenia_site_info{site="shop", label_team="payments"}'
        values: 1x9
      - series: 'xenia_site_info{site="blog"}'
        values: 1x9
      - series: 'xenia_incident_opened_timestamp_seconds{site="shop", kind="drift", severity="critical"}'
        values: _x3 180x3 stale
      - series: 'xenia_incident_opened_timestamp_seconds{site="blog", kind="stale"}'
        values: 1x9
    alert_rule_test:
      - { alertname: XeniaSiteDrifted, eval_time: 2m, exp_alerts: [] }
      - alertname: XeniaSiteDrifted
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: critical, site: shop, label_team: payments }
            exp_annotations:
              summary: shop has lost something that it promised.
              runbook: docs/metrics.md#xeniasitedrifted
      - { alertname: XeniaSiteDrifted, eval_time: 7m, exp_alerts: [] }

  - name: a drift has the severity of its incident
    interval: 1m
    input_series:
      - series: 'xenia_site_info{site="shop"}'
        values: 1x9
      - series: 'xenia_incident_opened_timestamp_seconds{site="shop", kind="drift", severity="warning"}'
        values: 1x9
    alert_rule_test:
      - alertname: XeniaSiteDrifted
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: warning, site: shop }
            exp_annotations:
              summary: shop has changed what it promised.
              runbook: docs/metrics.md#xeniasitedrifted

  - name: an open unavailable incident fires with its site's labels
    interval: 1m
    input_series:
      - series: 'xenia_site_info{site="shop", label_team="payments"}'
        values: 1x9
      - series: 'xenia_site_info{site="blog"}'
        values: 1x9
      - series: 'xenia_incident_opened_timestamp_seconds{site="shop", kind="unavailable"}'
        values: _x3 180x3 stale
      - series: 'xenia_incident_opened_timestamp_seconds{site="blog", kind="drift"}'
        values: 1x9
    alert_rule_test:
      - { alertname: XeniaSiteUnavailable, eval_time: 2m, exp_alerts: [] }
      - alertname: XeniaSiteUnavailable
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: critical, site: shop, label_team: payments }
            exp_annotations:
              summary: shop is unavailable.
              runbook: docs/metrics.md#xeniasiteunavailable
      - { alertname: XeniaSiteUnavailable, eval_time: 7m, exp_alerts: [] }

  - name: an open stale incident fires with its site's labels
    interval: 1m
    input_series:
      - series: 'xenia_site_info{site="shop", label_team="payments"}'
        values: 1x9
      - series: 'xenia_site_info{site="blog"}'
        values: 1x9
      - series: 'xenia_incident_opened_timestamp_seconds{site="shop", kind="stale"}'
        values: _x3 180x3 stale
      - series: 'xenia_incident_opened_timestamp_seconds{site="blog", kind="drift"}'
        values: 1x9
    alert_rule_test:
      - { alertname: XeniaSiteStale, eval_time: 2m, exp_alerts: [] }
      - alertname: XeniaSiteStale
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: warning, site: shop, label_team: payments }
            exp_annotations:
              summary: A result of shop has expired, and checks cannot tell.
              runbook: docs/metrics.md#xeniasitestale
      - { alertname: XeniaSiteStale, eval_time: 7m, exp_alerts: [] }

  - name: an open expiring incident fires with its site's labels
    interval: 1m
    input_series:
      - series: 'xenia_site_info{site="shop", label_team="payments"}'
        values: 1x9
      - series: 'xenia_site_info{site="blog"}'
        values: 1x9
      - series: 'xenia_incident_opened_timestamp_seconds{site="shop", kind="expiring"}'
        values: _x3 180x3 stale
      - series: 'xenia_incident_opened_timestamp_seconds{site="blog", kind="drift"}'
        values: 1x9
    alert_rule_test:
      - { alertname: XeniaSiteExpiring, eval_time: 2m, exp_alerts: [] }
      - alertname: XeniaSiteExpiring
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: warning, site: shop, label_team: payments }
            exp_annotations:
              summary: Evidence or a certificate of shop is near its end.
              runbook: docs/metrics.md#xeniasiteexpiring
      - { alertname: XeniaSiteExpiring, eval_time: 7m, exp_alerts: [] }

  - name: uptime leaves out time that was not judged, and a site that is no longer watched
    interval: 1m
    input_series:
      - series: 'xenia_site_up{site="shop"}'
        values: 1 1 0 stale _ _ _ _ 1
      - series: 'xenia_site_info{site="shop"}'
        values: 1x8
      - series: 'xenia_site_up{site="gone"}'
        values: 0 stale
      - series: 'xenia_site_info{site="gone"}'
        values: 1 stale
    promql_expr_test:
      - expr: site:xenia_site_up:avg1d
        eval_time: 8m
        exp_samples:
          - { labels: 'site:xenia_site_up:avg1d{site="shop"}', value: 0.75 }

  - name: a listing has grown since yesterday, and a new server has not
    interval: 4m
    input_series:
      - series: 'xenia_listing_size_tokens{site="files"}'
        values: 1000x300 4000x70
      - series: 'xenia_listing_size_tokens{site="new"}'
        values: _x300 9000x70
    promql_expr_test:
      - expr: site:xenia_listing_size_tokens:delta1d
        eval_time: 24h8m
        exp_samples:
          - { labels: 'site:xenia_listing_size_tokens:delta1d{site="files"}', value: 3000 }

  - name: only a profile with checks has a check time
    interval: 1m
    input_series:
      - series: 'xenia_check_duration_seconds_bucket{profile="mcp", le="100"}'
        values: 0+9x60
      - series: 'xenia_check_duration_seconds_bucket{profile="mcp", le="+Inf"}'
        values: 0+10x60
      - series: 'xenia_check_duration_seconds_bucket{profile="ax", le="100"}'
        values: 0x60
      - series: 'xenia_check_duration_seconds_bucket{profile="ax", le="+Inf"}'
        values: 0x60
    promql_expr_test:
      - expr: profile:xenia_check_duration_seconds:p99_1h
        eval_time: 60m
        exp_samples:
          - { labels: 'profile:xenia_check_duration_seconds:p99_1h{profile="mcp"}', value: 100 }

  - name: a server counts once for a client, however much it refuses
    interval: 1m
    input_series:
      - { series: 'xenia_client_refusals{site="files", client="claude"}', values: 3x8 }
      - { series: 'xenia_client_refusals{site="mail", client="claude"}', values: 1x8 }
      - { series: 'xenia_client_refusals{site="files", client="cursor"}', values: 0x8 }
    promql_expr_test:
      - expr: client:xenia_client_refusals:servers
        eval_time: 8m
        exp_samples:
          - { labels: 'client:xenia_client_refusals:servers{client="claude"}', value: 2 }
          - { labels: 'client:xenia_client_refusals:servers{client="cursor"}', value: 0 }
