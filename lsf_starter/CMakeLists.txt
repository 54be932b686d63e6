# All but main(), which the unit tests link too.
add_library(snugjob_starter STATIC
  host_decision.cpp
  host_memory.cpp
  job_processes.cpp
  lsf_job.cpp
  monitor.cpp
)
target_include_directories(snugjob_starter PUBLIC ..)
target_link_libraries(snugjob_starter PUBLIC snugjob_cgroup snugjob_site snugjob_state snugjob_core_lending Threads::Threads)
snugjob_use_precompiled_header(snugjob_starter)

add_executable(starter main.cpp)
set_target_properties(starter PROPERTIES OUTPUT_NAME snugjob-starter)
target_link_libraries(starter PRIVATE snugjob_starter)
snugjob_use_precompiled_header(starter)
snugjob_link_standalone(starter)
