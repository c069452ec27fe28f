# Alert rules on what every Interlock process serves at /metrics. They expect the
# scrape job to be named interlock. Check them with: promtool test rules alerts_test.yaml
groups:
  - name: interlock
    rules:
      - alert: InterlockDown
        expr: up{job="interlock"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: A process does not answer. Steps that need its service are refused.

      - alert: InterlockLakeBehind
        expr: max(interlock_lake_lag_seconds) > 30
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Records do not reach ClickHouse. Verdicts go on until LOG is full; run interlock doctor.

      - alert: InterlockAuditMissing
        expr: absent(interlock_lake_lag_seconds)
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: No audit service reports, so nothing is copied to the lake or signed.

      - alert: InterlockSlowVerdicts
        expr: histogram_quantile(0.99, sum by (le, type) (rate(interlock_verdict_duration_seconds_bucket[5m]))) > 0.25
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: One verdict in a hundred takes over 250 ms. Look at the disk, the look-ups and the number of replicas.

      # A share says little of a handful of steps, so it takes 30 denials in five minutes.
      - alert: InterlockManyDenials
        expr: |
          sum by (type) (rate(interlock_verdict_duration_seconds_count{decision="deny"}[5m])) > 0.1
          and
          sum by (type) (rate(interlock_verdict_duration_seconds_count{decision="deny"}[5m]))
            / sum by (type) (rate(interlock_verdict_duration_seconds_count[5m])) > 0.2
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Over a fifth of these steps are denied. The overview shows whether it is an attack, a switch or a new policy.
