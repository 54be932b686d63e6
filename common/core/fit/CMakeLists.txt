snugjob_library(
  SOURCES
    allocation_bounds.cpp
    effective_request.cpp
    fit.cpp
    lowering_limits.cpp
    node_match.cpp
    partition_fit.cpp
    partition_match.cpp
    policy_match.cpp
    rejection.cpp
    site_policy.cpp
    suggestions.cpp
    time_limit.cpp
  DEPENDS core/job
)
