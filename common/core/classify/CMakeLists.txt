snugjob_library(
  SOURCES
    job_class.cpp
    job_name.cpp
    marker_search.cpp
    script_scan.cpp
  DEPENDS core/job
  LINKS PkgConfig::re2
)
