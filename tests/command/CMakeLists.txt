# Tests that run the built command or esub, with fakes in place of the scheduler.
snugjob_test_program(command_tests
  SOURCES
    check_test.cpp
    esub_chain_test.cpp
    esub_logging_test.cpp
    esub_test.cpp
    explain_test.cpp
    export_pull_test.cpp
    generate_test.cpp
    import_test.cpp
    init_test.cpp
    monitoring_files_test.cpp
    lsf_discovery_test.cpp
    lsf_protection_test.cpp
    lsf_sync_test.cpp
    plan_test.cpp
    reference_test.cpp
    replay_test.cpp
    report_test.cpp
    sync_test.cpp
    toolchain_test.cpp
)
add_dependencies(command_tests snugjob esub starter)
if(SLURM_INCLUDE_DIR)
  add_dependencies(command_tests job_submit_snugjob snugjob_guard)
endif()
add_test(NAME command COMMAND command_tests)
