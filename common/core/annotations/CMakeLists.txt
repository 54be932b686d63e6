snugjob_library(
  SOURCES
    comment_field.cpp
    guard_status.cpp
    job_annotations.cpp
    original_request.cpp
    pause_notice.cpp
    stamp.cpp
    statistics_envelope.cpp
    usage_report.cpp
  DEPENDS core/job
)
