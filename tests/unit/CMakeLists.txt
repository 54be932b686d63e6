# Each directory tests the one of the same name in common/ or plugin/, and starts no snugjob program.
snugjob_test_program(unit_tests
  SOURCES
    accounting/lsb_acct_test.cpp
    accounting/prometheus_test.cpp
    accounting/sacct_captures_test.cpp
    accounting/sacct_table_test.cpp
    accounting/sacct_variants_test.cpp
    accounting/trace_csv_test.cpp
    base/strings_test.cpp
    base/units_test.cpp
    cloud/arvados_test.cpp
    cloud/derating_test.cpp
    config/config_test.cpp
    config/reference_test.cpp
    core/annotations/original_request_test.cpp
    core/annotations/guard_tokens_test.cpp
    core/annotations/stamp_test.cpp
    core/annotations/usage_report_test.cpp
    core/classify/job_class_test.cpp
    core/classify/marker_search_test.cpp
    core/decision/lowering_test.cpp
    core/fit/rejection_test.cpp
    core/fit/site_policy_test.cpp
    core/lending/policy_test.cpp
    core/predict/baseline_and_cpu_test.cpp
    core/predict/lending_test.cpp
    core/predict/memory_estimator_test.cpp
    decision_log/log_files_test.cpp
    explain/job_explanation_test.cpp
    formats/csv_test.cpp
    formats/input_stream_test.cpp
    formats/json_test.cpp
    formats/number_format_test.cpp
    generate/catalog_sources_test.cpp
    history/store_test.cpp
    http/http_client_test.cpp
    lsf/fit_test.cpp
    lsf/options_test.cpp
    lsf/queue_list_test.cpp
    lsf/rewrite_test.cpp
    lsf/starter_coverage_test.cpp
    os/process_test.cpp
    plan/bin_packing_test.cpp
    replay/replay_test.cpp
    replay/simulation_test.cpp
    report/potential_savings_test.cpp
    report/statistics_test.cpp
    scheduler/lsf_client_test.cpp
    scheduler/sparse_array_test.cpp
    site/lsf_catalog_test.cpp
    slurm/guard_evidence_test.cpp
    slurm/live_state_test.cpp
    slurm/sbatch_command_test.cpp
    slurm/slurm_conf_test.cpp
    starter/host_decision_test.cpp
    state/counters_test.cpp
    sync/cycle_test.cpp
    sync/spool_merge_test.cpp
    training/published_model_test.cpp
    training/publisher_test.cpp
  LINKS snugjob_starter
)
add_test(NAME unit COMMAND unit_tests)

if(TARGET snugjob_hook)
  snugjob_test_program(hook_tests
    SOURCES
      job_submit/decision_queue_test.cpp
      job_submit/entry_points_test.cpp
      job_submit/job_desc_test.cpp
      job_submit/log_queue_test.cpp
      job_submit/slurm_stubs.cpp
      job_submit/telemetry_writer_test.cpp
      ../compat/fixtures.cpp
      ${PROJECT_SOURCE_DIR}/plugin/job_submit/entry_points.cpp
    LINKS snugjob_hook
  )
  add_test(NAME unit.hook COMMAND hook_tests)
endif()

if(TARGET snugjob_guard)
  snugjob_test_program(guard_tests
    SOURCES
      guard/arbiter_test.cpp
      guard/cgroup_test.cpp
      guard/cpu_assignment_test.cpp
      guard/loan_test.cpp
      guard/meter_test.cpp
      guard/settings_test.cpp
    LINKS snugjob_guard_node
  )
  add_test(NAME unit.guard COMMAND guard_tests)
endif()
