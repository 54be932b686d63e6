# Every step of every job loads the guard, and so do sbatch and srun. It therefore uses only those parts of common/ that
# need no third-party library: those take milliseconds to load, and would have to be installed on each node.

# The code that does not call Slurm, which the unit tests link too.
add_library(snugjob_guard_node STATIC
  node/arbiter.cpp
  node/cpu_control.cpp
  node/freezer.cpp
  node/job_table.cpp
  node/memory_control.cpp
  policy/cache_reclaim.cpp
  policy/cpu_assignment.cpp
  policy/loan.cpp
  policy/meter.cpp
  policy/step_scaling.cpp
  settings.cpp
)
target_include_directories(snugjob_guard_node PUBLIC ..)
target_link_libraries(snugjob_guard_node PUBLIC snugjob_cgroup snugjob_core_annotations snugjob_core_lending Threads::Threads)
snugjob_use_precompiled_header(snugjob_guard_node)

add_library(snugjob_guard MODULE
  slurm/controller.cpp
  slurm/step_record.cpp
  slurmd/monitor.cpp
  spank.cpp
  srun/options.cpp
  step/batch_step.cpp
  step/cpu_lending.cpp
  step/registration.cpp
  step/srun_step.cpp
  step/start_gate.cpp
  step/supervisor.cpp
  step/usage_sampler.cpp
)
set_target_properties(snugjob_guard PROPERTIES PREFIX "")
target_include_directories(snugjob_guard SYSTEM PRIVATE ${SLURM_INCLUDE_DIR})
target_link_libraries(snugjob_guard PRIVATE snugjob_guard_node snugjob_plugstack snugjob_running_version ${CMAKE_DL_LIBS})
snugjob_use_precompiled_header(snugjob_guard)
# nodelete: the arbiter's thread runs until the process ends, after Slurm has unloaded its plugins.
target_link_options(snugjob_guard PRIVATE -static-libstdc++ -static-libgcc LINKER:-z,nodelete
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
