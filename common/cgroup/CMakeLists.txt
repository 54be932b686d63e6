snugjob_library(
  SOURCES
    cgroup_tree.cpp
    kernel_file.cpp
  DEPENDS os
)
