snugjob_library(
  SOURCES
    bundle.cpp
    checkpoint.cpp
    import_files.cpp
    publisher.cpp
    train.cpp
  DEPENDS model history scheduler
)
