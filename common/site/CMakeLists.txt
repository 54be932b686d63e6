snugjob_library(
  SOURCES
    catalog_loader.cpp
    lsf_catalog.cpp
    lsf_catalog_cache.cpp
    lsf_commands.cpp
    lsf_conf.cpp
    lsf_discovery.cpp
    lsf_submission.cpp
    slurm_user.cpp
  DEPENDS slurm config state
)
