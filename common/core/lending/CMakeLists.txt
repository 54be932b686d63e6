snugjob_library(
  SOURCES
    policy.cpp
  DEPENDS base
)
