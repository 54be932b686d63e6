snugjob_library(
  SOURCES
    importer.cpp
    job_row.cpp
    store.cpp
  DEPENDS state accounting
)
