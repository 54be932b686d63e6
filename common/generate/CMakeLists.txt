snugjob_library(
  SOURCES
    catalog_sources.cpp
    generate.cpp
    measurement.cpp
    node_group.cpp
    parallelcluster.cpp
    render_slurm.cpp
    render_table.cpp
    slurmd_hardware.cpp
  DEPENDS slurm config http
)
