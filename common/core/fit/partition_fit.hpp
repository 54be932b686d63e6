// The fit of a request in one partition, from its nodes, its limits and site policy, and how certain that is.
#pragma once

#include <string>
#include <vector>

#include "core/fit/fit.hpp"

namespace snugjob {

// Considers only the partition's nodes and its own limits.
Fit check_node_fit(const Request& request, const Partition& partition, const Catalog& catalog);

// Also considers site policy.
Fit check_partition_fit(const Request& request, const Partition& partition, const Catalog& catalog);

// Whether a `never` could be reversed by a change to a node's features or GRES, which `scontrol update` can make.
bool depends_on_node_state(const Request& request, const Catalog& catalog);

// Whether a `never` could be reversed by a change to a QOS or an association.
bool depends_on_accounting(const Request& request, const Catalog& catalog);

// What could not be judged. The fit of `request` must be `unknown`.
std::vector<std::string> describe_unknown_fit(const Request& request, const Catalog& catalog);

}  // namespace snugjob
