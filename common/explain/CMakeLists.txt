snugjob_library(
  SOURCES
    audit.cpp
    job_explanation.cpp
    job_lookup.cpp
    submission.cpp
    submission_explanation.cpp
  DEPENDS model decision_log scheduler
)
