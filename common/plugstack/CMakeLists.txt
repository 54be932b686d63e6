snugjob_library(
  SOURCES
    guard_line.cpp
  DEPENDS os
)
