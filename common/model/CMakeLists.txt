snugjob_library(
  SOURCES
    file_reader.cpp
    keys.cpp
    memory_reader.cpp
    table.cpp
  DEPENDS config state
  LINKS PkgConfig::sodium
)
