snugjob_library(
  SOURCES
    circuit_breaker.cpp
    class_breaker.cpp
    collect_jobs.cpp
    cycle.cpp
    job_matching.cpp
    lending_failures.cpp
    metrics.cpp
    pauses.cpp
    resize_pending.cpp
    spool_merge.cpp
    unsatisfiable_jobs.cpp
  DEPENDS decision_log training replay
)
