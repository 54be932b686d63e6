# For `promtool test rules`. Each alert must fire for the instance "bad", and not for "good".
rule_files: [../../../etc/monitoring/alerts.yml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - {series: 'snugjob_sync_timestamp_seconds{instance="good"}', values: 0+60x60}
      - {series: 'snugjob_sync_timestamp_seconds{instance="bad"}', values: 0x60}
      - {series: 'snugjob_model_usable{instance="good"}', values: 1x20 0x10 1x30}
      - {series: 'snugjob_hook_enabled{instance="good"}', values: 0x60}
      - {series: 'snugjob_hook_model_usable{instance="good"}', values: 0x60}
      - {series: 'snugjob_hook_enabled{instance="bad"}', values: 1x60}
      - {series: 'snugjob_hook_model_usable{instance="bad"}', values: 0x60}
      - {series: 'snugjob_hook_in_order{instance="good",part="model"}', values: 1x60}
      - {series: 'snugjob_hook_in_order{instance="bad",part="model"}', values: 0x60}
      - {series: 'snugjob_controller_hook_loaded{instance="good"}', values: 1x27 0x2 1x30}
      - {series: 'snugjob_controller_hook_loaded{instance="bad"}', values: 0x60}
      # slurmctld's restart resets the counter.
      - {series: 'snugjob_hook_faults_total{instance="good"}', values: 3x25 0x35}
      - {series: 'snugjob_esub_faults_total{instance="bad"}', values: 0x25 1x35}
      - {series: 'snugjob_suspended{instance="good"}', values: 0x60}
      - {series: 'snugjob_suspended{instance="bad"}', values: 1x60}
      - {series: 'snugjob_killed_by_lowering_total{instance="good"}', values: 4x60}
      - {series: 'snugjob_killed_by_lowering_total{instance="bad"}', values: 4x20 5x40}
      - {series: 'snugjob_overdue_pauses{instance="good"}', values: 0x27 1x2 0x30}
      - {series: 'snugjob_overdue_pauses{instance="bad"}', values: 1x60}
      - {series: 'snugjob_recorded_misfits_total{instance="good",action="rejected"}', values: 0+5x60}
      - {series: 'snugjob_recorded_decisions_total{instance="good",reason="lowered"}', values: 0+100x60}
      - {series: 'snugjob_recorded_misfits_total{instance="bad",action="rejected"}', values: 0+5x60}
      - {series: 'snugjob_recorded_decisions_total{instance="bad",reason="lowered"}', values: 0+20x60}
    promql_expr_test:
      - expr: ALERTS{alertstate="firing"}
        eval_time: 4m
        exp_samples: []
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {value: 1, labels: '{instance="bad",alertname="SnugjobSyncStale"}'}
          - {value: 1, labels: '{instance="bad",alertname="SnugjobModelUnusable"}'}
          - {value: 1, labels: '{instance="bad",alertname="SnugjobHookNotLoaded"}'}
          - {value: 1, labels: '{instance="bad",alertname="SnugjobHookComponentFailing"}'}
          - {value: 1, labels: '{instance="bad",alertname="SnugjobSubmitErrors"}'}
          - {value: 1, labels: '{instance="bad",alertname="SnugjobLoweringSuspended"}'}
          - {value: 1, labels: '{instance="bad",alertname="SnugjobJobsKilledByLowering"}'}
          - {value: 1, labels: '{instance="bad",alertname="SnugjobPauseOverdue"}'}
          - {value: 1, labels: '{instance="bad",alertname="SnugjobManyRejections"}'}
    alert_rule_test:
      - alertname: SnugjobHookComponentFailing
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad, part: model}
            exp_annotations: {summary: "The hook reports an error in: model. See slurmctld's log."}
