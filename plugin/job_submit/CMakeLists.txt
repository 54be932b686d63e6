# Everything but the entry points. slurmctld provides the Slurm symbols that it uses; hook_tests has stubs for them.
add_library(snugjob_hook STATIC
  accounting_client.cpp
  cluster_watcher.cpp
  component.cpp
  controller_client.cpp
  decision_queue.cpp
  file_watcher.cpp
  job_desc.cpp
  log_queue.cpp
  service.cpp
  snapshot_validation.cpp
  telemetry_writer.cpp
)
target_include_directories(snugjob_hook PUBLIC ..)
target_include_directories(snugjob_hook SYSTEM PUBLIC ${SLURM_INCLUDE_DIR})
target_link_libraries(snugjob_hook PUBLIC snugjob_decision_log snugjob_site snugjob_model snugjob_state
  snugjob_running_version Threads::Threads)
snugjob_use_precompiled_header(snugjob_hook)

# The file that job_submit_snugjob.so opens.
add_library(snugjob_hook_module MODULE entry_points.cpp)
set_target_properties(snugjob_hook_module PROPERTIES PREFIX "" OUTPUT_NAME snugjob_hook-${slurm_series})
target_link_libraries(snugjob_hook_module PRIVATE snugjob_hook)
snugjob_use_precompiled_header(snugjob_hook_module)
snugjob_link_system_runtime(snugjob_hook_module)
target_link_options(snugjob_hook_module PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
add_dependencies(job_submit_snugjob snugjob_hook_module)
