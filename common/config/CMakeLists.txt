snugjob_library(
  SOURCES
    config.cpp
    instance_types_section.cpp
    lsf_section.cpp
    model_section.cpp
    monitoring_section.cpp
    policy_section.cpp
    sync_section.cpp
  DEPENDS lsf cloud
)
