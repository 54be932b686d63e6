snugjob_library(
  SOURCES
    cluster.cpp
    conf_line.cpp
    constraint.cpp
    guard_evidence.cpp
    hostlist.cpp
    job_description.cpp
    live_state.cpp
    node_line.cpp
    option_format.cpp
    option_parser.cpp
    partition_line.cpp
    sbatch_command.cpp
    slurm_conf.cpp
    values.cpp
  DEPENDS formats core/decision
)
