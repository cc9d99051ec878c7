# For a scrape job named accrue. Every instance reports the whole deployment, hence the max.
groups:
  - name: accrue
    rules:
      - alert: AccrueDown
        expr: absent(up{job="accrue"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No instance of the stream answers. Its last log lines say why it stopped.

      - alert: AccrueNotReady
        expr: accrue_ready == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is still starting, or waits for a service. Run accrue debug."

      - alert: AccrueTableStale
        expr: max by (model) (accrue_table_freshness_seconds) > 900
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.model }} lacks events that came more than 15 minutes ago."

      - alert: AccrueTableStopped
        expr: max by (model) (accrue_table_stale) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.model }}, or something above it, is held, stopped or failing. Run accrue status."

      - alert: AccrueJobFailing
        expr: max by (model) (accrue_job_failing) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The warehouse job of {{ $labels.model }} fails. Run accrue status."

      - alert: AccrueTestFailing
        expr: max by (model, test) (accrue_test_failing) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The test {{ $labels.test }} of {{ $labels.model }} fails. Run accrue status."

      - alert: AccrueInvalidEvents
        expr: max by (source) (increase(accrue_source_invalid_events_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Events of {{ $labels.source }} are invalid. Run accrue dead-letters."

      - alert: AccrueEventsSetAside
        expr: max by (model) (increase(accrue_rollup_set_aside_events_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Events make an expression of {{ $labels.model }} fail. Run accrue dead-letters."
