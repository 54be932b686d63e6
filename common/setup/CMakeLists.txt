snugjob_library(
  SOURCES
    check/check.cpp
    check/findings.cpp
    check/lending.cpp
    check/lsf.cpp
    check/nodes.cpp
    check/plugins.cpp
    check/starter.cpp
    check/state.cpp
    host_probe.cpp
    initial_config.cpp
    lsf_installation.cpp
    slurm_installation.cpp
    slurm_version.cpp
  DEPENDS plugstack model history scheduler
)
