# docs/operations.md says what to do when each of these fires.
groups:
  - name: kgrec
    rules:
      - alert: KgrecDown
        expr: up{job="kgrec"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "kgrec on {{ $labels.instance }} does not answer."

      - alert: KgrecNotReady
        expr: kgrec_ready == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "kgrec on {{ $labels.instance }} is not ready."

      - alert: KgrecWritesFailing
        expr: increase(kgrec_failed_commits_total[5m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "Commits fail on {{ $labels.instance }}. The disk may be full."

      - alert: KgrecErrors
        expr: >
          sum by (instance) (rate(kgrec_requests_total{status=~"5.."}[5m]))
          / sum by (instance) (rate(kgrec_requests_total[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Over 1% of requests to {{ $labels.instance }} fail."

      - alert: KgrecSlow
        expr: >
          histogram_quantile(0.99, sum by (instance, le)
            (rate(kgrec_request_duration_seconds_bucket{route="/recommend"}[5m]))) > 0.025
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The p99 of /recommend on {{ $labels.instance }} is over 25 ms."

      - alert: KgrecConnectionsNearLimit
        expr: kgrec_connections > 0.8 * kgrec_max_connections
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is running out of connections."

      - alert: KgrecReplicaBehind
        expr: kgrec_replica_lag_seconds > 30
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "The replica {{ $labels.instance }} is over 30 seconds behind."

      - alert: KgrecJobFailed
        expr: increase(kgrec_job_duration_seconds_count{state="failed"}[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "A job failed on {{ $labels.instance }}."

      - alert: KgrecModelHeldBack
        expr: kgrec_model_held_back == 1
        labels: {severity: warning}
        annotations:
          summary: "The gate held the newest model back on {{ $labels.instance }}."

      - alert: KgrecModelDamaged
        expr: kgrec_models_damaged > 0
        labels: {severity: critical}
        annotations:
          summary: "A stored model on {{ $labels.instance }} does not load."

      - alert: KgrecModelOld
        expr: kgrec_model_age_seconds > 3 * 86400 and changes(kgrec_events[1d]) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The model on {{ $labels.instance }} is over three days old, and events still arrive."
