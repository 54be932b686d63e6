# One program a file. docs/benchmarks/ says how each is run.
snugjob_programs(bench_ cluster_support)

if(TARGET job_submit_snugjob)
  add_library(job_submit_timed_snugjob MODULE stopwatch/timed_hooks.cpp)
  set_target_properties(job_submit_timed_snugjob PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} CXX_VISIBILITY_PRESET default)
  target_include_directories(job_submit_timed_snugjob SYSTEM PRIVATE ${SLURM_INCLUDE_DIR})
  add_dependencies(bench_hook job_submit_snugjob job_submit_timed_snugjob)
  find_library(SLURM_LIBRARY slurm HINTS ${SLURM_INCLUDE_DIR}/../lib REQUIRED)
  target_include_directories(bench_soak SYSTEM PRIVATE ${SLURM_INCLUDE_DIR})
  target_link_libraries(bench_soak PRIVATE ${SLURM_LIBRARY})
else()
  set_target_properties(bench_soak PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
