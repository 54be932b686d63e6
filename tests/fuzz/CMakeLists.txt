# One libFuzzer program a file. tests/run-fuzzers builds and runs them.
add_link_options(-fsanitize=fuzzer)
snugjob_programs(fuzz_
  catalog
  config
  history
  host_files
  job_text
  live_state
  lsf_listings
  lsf_submission
  measurement
  model
  sbatch_line
  slurm_conf
  squeue
  state_files
  table
)
target_link_libraries(fuzz_host_files PRIVATE snugjob_guard_node)
