snugjob_library(
  SOURCES
    bin_packing.cpp
    job_index.cpp
    plan.cpp
    queue_workload.cpp
    render.cpp
    scaler.cpp
    timeline.cpp
    workload.cpp
  DEPENDS history scheduler generate
)
