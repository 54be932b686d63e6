# Tests against real daemons. Each directory of tests is one program, which runs inside `sandbox`.
add_executable(stress_job stress_job.cpp)
set_target_properties(stress_job PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(stress_job PRIVATE Threads::Threads)
snugjob_use_precompiled_header(stress_job)

add_library(cluster_support STATIC support/guarded_node.cpp support/test_cluster.cpp)
target_link_libraries(cluster_support PUBLIC test_support)
snugjob_use_test_options(cluster_support)
add_dependencies(cluster_support stress_job)

# snugjob_cluster_tests(DIRECTORY SOURCES FILE... [SUITES SUITE...])
# With SUITES, each is a CTest test of its own and runs beside the others, and the rest are not run.
function(snugjob_cluster_tests directory)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;SUITES")
  list(TRANSFORM arg_SOURCES PREPEND ${directory}/)
  snugjob_test_program(cluster_${directory}_tests SOURCES ${arg_SOURCES} LINKS cluster_support)
  set(command ${CMAKE_CURRENT_SOURCE_DIR}/sandbox $<TARGET_FILE:cluster_${directory}_tests>)
  if(NOT arg_SUITES)
    add_test(NAME cluster.${directory} COMMAND ${command})
  endif()
  foreach(suite IN LISTS arg_SUITES)
    add_test(NAME cluster.${directory}.${suite} COMMAND ${command} --run_test=${suite})
  endforeach()
endfunction()

snugjob_cluster_tests(fit SOURCES differential_test.cpp live_cluster_test.cpp option_grid.cpp site_policy_test.cpp
  trial_cluster.cpp
  SUITES differential live_cluster live_site_policy)
snugjob_cluster_tests(generate SOURCES generate_test.cpp)
snugjob_cluster_tests(guard SOURCES cpu_lending_test.cpp lending_test.cpp liveness_test.cpp pausing_test.cpp usage_test.cpp
  SUITES cpu_lending lending liveness pausing usage)
snugjob_cluster_tests(monitoring SOURCES monitoring_test.cpp rollout_test.cpp)
snugjob_cluster_tests(protection SOURCES protection_test.cpp SUITES transparency evidence site_limits)
snugjob_cluster_tests(setup SOURCES clients_test.cpp failover_test.cpp installed_test.cpp preflight_test.cpp systemd_test.cpp upgrade_test.cpp
  SUITES preflight failover upgrade)
# tests/run-installed and tests/run-systemd run these two where there is no compiler.
snugjob_link_system_runtime(cluster_setup_tests)
snugjob_link_system_runtime(stress_job)
snugjob_cluster_tests(starter SOURCES starter_test.cpp)
add_dependencies(cluster_starter_tests starter)
snugjob_cluster_tests(submit SOURCES error_handling_test.cpp lowering_test.cpp)
snugjob_cluster_tests(sync SOURCES fault_injection_test.cpp prometheus_test.cpp slurm_scheduler_test.cpp sync_test.cpp)

get_property(tests DIRECTORY PROPERTY TESTS)
set_tests_properties(${tests} PROPERTIES SKIP_RETURN_CODE 77)
