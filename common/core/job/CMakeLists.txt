snugjob_library(
  SOURCES
    catalog.cpp
    finished_job.cpp
    gpu_traits.cpp
    job.cpp
    reason.cpp
    request.cpp
  DEPENDS base
)
