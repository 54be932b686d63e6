// Reads the compute resources of an AWS ParallelCluster configuration, which gives only instance type names.
#pragma once

#include <string>
#include <vector>

#include "core/job/node_type.hpp"

namespace snugjob::provision {

// Returns one type per compute resource, named QUEUE-RESOURCE, with its hardware looked up in `catalog_types`.
std::vector<NodeType> read_compute_resources(const std::string& file, const std::string& yaml,
                                             const std::vector<NodeType>& catalog_types);

}  // namespace snugjob::provision
