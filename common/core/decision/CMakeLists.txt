snugjob_library(
  SOURCES
    decision.cpp
    eligibility.cpp
    lending_evidence.cpp
    placement.cpp
    sizing.cpp
    unprotected_reason.cpp
  DEPENDS core/annotations core/fit core/predict
)
