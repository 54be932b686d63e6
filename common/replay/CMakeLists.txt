snugjob_library(
  SOURCES
    exclusion.cpp
    job_list.cpp
    node_model.cpp
    queue_simulation.cpp
    replay.cpp
    resource_hours.cpp
    simulated_node.cpp
    summary.cpp
    throughput.cpp
  DEPENDS core/lending accounting
)
