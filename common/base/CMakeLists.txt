snugjob_library(
  SOURCES
    strings.cpp
    units.cpp
)
target_sources(snugjob_base PRIVATE $<TARGET_OBJECTS:snugjob_standard_library>)
