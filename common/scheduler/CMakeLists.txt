snugjob_library(
  SOURCES
    client.cpp
    daemon_process.cpp
    live_catalog.cpp
    lsf_client.cpp
    lsf_listing.cpp
    slurm_client.cpp
    squeue.cpp
  DEPENDS site accounting
)
