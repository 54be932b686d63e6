snugjob_library(
  SOURCES
    array_ranges.cpp
    bjobs.cpp
    bsub_command.cpp
    cluster_snapshot.cpp
    host_list.cpp
    job_limits.cpp
    job_options.cpp
    options_to_job.cpp
    queue_list.cpp
    requirement.cpp
    requirement_to_request.cpp
    rewrite.cpp
    select_expression.cpp
    templates.cpp
  DEPENDS formats core/decision
)
