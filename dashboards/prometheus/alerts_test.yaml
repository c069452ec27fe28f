rule_files: [alerts.yaml]
tests:
  # All is well.
  - interval: 1m
    input_series:
      - { series: 'up{job="interlock"}', values: 1+0x20 }
      - { series: 'interlock_lake_lag_seconds', values: 1+0x20 }
      - { series: 'interlock_verdict_duration_seconds_bucket{type="t",le="0.25"}', values: 0+600x20 }
      - { series: 'interlock_verdict_duration_seconds_bucket{type="t",le="+Inf"}', values: 0+600x20 }
      - { series: 'interlock_verdict_duration_seconds_count{type="t",decision="allow"}', values: 0+570x20 }
      - { series: 'interlock_verdict_duration_seconds_count{type="t",decision="deny"}', values: 0+30x20 }
    alert_rule_test:
      - { eval_time: 20m, alertname: InterlockDown }
      - { eval_time: 20m, alertname: InterlockLakeBehind }
      - { eval_time: 20m, alertname: InterlockAuditMissing }
      - { eval_time: 20m, alertname: InterlockSlowVerdicts }
      - { eval_time: 20m, alertname: InterlockManyDenials }

  # Nothing is.
  - interval: 1m
    input_series:
      - { series: 'up{job="interlock"}', values: 0+0x20 }
      - { series: 'interlock_lake_lag_seconds', values: 0+60x20 }
      - { series: 'interlock_verdict_duration_seconds_bucket{type="t",le="0.25"}', values: 0+500x20 }
      - { series: 'interlock_verdict_duration_seconds_bucket{type="t",le="1"}', values: 0+600x20 }
      - { series: 'interlock_verdict_duration_seconds_bucket{type="t",le="+Inf"}', values: 0+600x20 }
      - { series: 'interlock_verdict_duration_seconds_count{type="t",decision="allow"}', values: 0+400x20 }
      - { series: 'interlock_verdict_duration_seconds_count{type="t",decision="deny"}', values: 0+200x20 }
    alert_rule_test:
      - eval_time: 20m
        alertname: InterlockDown
        exp_alerts:
          - exp_labels: { severity: critical, job: interlock }
            exp_annotations:
              summary: A process does not answer. Steps that need its service are refused.
      - eval_time: 20m
        alertname: InterlockLakeBehind
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Records do not reach ClickHouse. Verdicts go on until LOG is full; run interlock doctor.
      - eval_time: 20m
        alertname: InterlockSlowVerdicts
        exp_alerts:
          - exp_labels: { severity: warning, type: t }
            exp_annotations:
              summary: One verdict in a hundred takes over 250 ms. Look at the disk, the look-ups and the number of replicas.
      - eval_time: 20m
        alertname: InterlockManyDenials
        exp_alerts:
          - exp_labels: { severity: warning, type: t }
            exp_annotations:
              summary: Over a fifth of these steps are denied. The overview shows whether it is an attack, a switch or a new policy.

  # No audit service is scraped.
  - interval: 1m
    input_series:
      - { series: 'up{job="interlock"}', values: 1+0x20 }
    alert_rule_test:
      - eval_time: 20m
        alertname: InterlockAuditMissing
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: No audit service reports, so nothing is copied to the lake or signed.
