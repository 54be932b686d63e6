snugjob_library(
  SOURCES
    file.cpp
    process.cpp
    user.cpp
  DEPENDS base
)
