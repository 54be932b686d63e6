# Prometheus alert rules for snugjob's metrics. Add this file to rule_files in prometheus.yml.
groups:
  - name: snugjob
    rules:
      - alert: SnugjobSyncStale
        expr: time() - snugjob_sync_timestamp_seconds > 600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: snugjob sync has completed no cycle for over 10 minutes. Check the snugjob-sync service.

      - alert: SnugjobModelUnusable
        expr: snugjob_model_usable == 0 or (snugjob_hook_model_usable == 0 and snugjob_hook_enabled == 1)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The model is missing, corrupt or too old. Run snugjob check.

      - alert: SnugjobHookNotLoaded
        expr: snugjob_controller_hook_loaded == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: slurmctld is running without the hook, so every job passes unchanged. Run snugjob check.

      - alert: SnugjobHookComponentFailing
        expr: snugjob_hook_in_order == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The hook reports an error in: {{ $labels.part }}. See slurmctld's log."

      - alert: SnugjobSubmitErrors
        expr: increase(snugjob_hook_faults_total[15m]) > 0 or increase(snugjob_esub_faults_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: Jobs passed unchanged after an internal error. See slurmctld's log or esub.log.

      - alert: SnugjobLoweringSuspended
        expr: snugjob_suspended == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Lowering is suspended in a partition. snugjob check gives the cause.

      - alert: SnugjobJobsKilledByLowering
        expr: increase(snugjob_killed_by_lowering_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: A lowered job was killed below its requested memory in the last hour. See snugjob report.

      - alert: SnugjobPauseOverdue
        expr: snugjob_overdue_pauses > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A job has waited for memory for longer than the guard's max_pause. The log of snugjob sync names it.

      - alert: SnugjobManyRejections
        expr: >-
          increase(snugjob_recorded_misfits_total{action="rejected"}[1h]) > 20
          and ignoring(action)
          increase(snugjob_recorded_misfits_total{action="rejected"}[1h])
          > ignoring(action) 0.1 * sum without(reason) (increase(snugjob_recorded_decisions_total[1h]))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over 10% of the last hour's submissions were rejected. Check that the node definitions are current.
