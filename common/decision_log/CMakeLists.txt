snugjob_library(
  SOURCES
    entry.cpp
    log_files.cpp
    query.cpp
  DEPENDS config state
)
