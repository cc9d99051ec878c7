# promtool test rules alerts.test.yml
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="accrue", instance="a"}', values: 1x10 0x20}
      - {series: 'up{job="accrue", instance="b"}', values: 1x20 0x10}
      - {series: 'accrue_rollup_freshness_seconds{model="daily"}', values: 0+60x30}
      - {series: 'accrue_source_invalid_events_total{source="shop.orders"}', values: 3x20 4x10}
    alert_rule_test:
      - {eval_time: 19m, alertname: AccrueDown, exp_alerts: []}
      - {eval_time: 19m, alertname: AccrueTableStale, exp_alerts: []}
      - {eval_time: 19m, alertname: AccrueInvalidEvents, exp_alerts: []}
      - eval_time: 28m
        alertname: AccrueDown
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No instance of the stream answers. Its last log lines say why it stopped.
      - eval_time: 28m
        alertname: AccrueTableStale
        exp_alerts:
          - exp_labels: {severity: warning, model: daily}
            exp_annotations:
              summary: daily lacks events that came more than 15 minutes ago.
      - eval_time: 28m
        alertname: AccrueInvalidEvents
        exp_alerts:
          - exp_labels: {severity: warning, source: shop.orders}
            exp_annotations:
              summary: Events of shop.orders are invalid. Run accrue dead-letters.
