snugjob_library(
  SOURCES
    counter_key.cpp
    counters.cpp
    error_log.cpp
    host_claims.cpp
    state_directory.cpp
    suspensions.cpp
  DEPENDS formats core/decision core/lending
)
