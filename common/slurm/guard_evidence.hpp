// Judges from the guard's status in each node's Comment which nodes can lend.
#pragma once

#include "core/decision/lending_evidence.hpp"
#include "slurm/cluster.hpp"

namespace snugjob::slurm {

// `catalog` is build_catalog(cluster). Reads the keys "state", "comment" and "slurmdstarttime" (seconds since the
// epoch) of each node. A cluster that is not live gives no evidence.
LendingEvidence collect_lending_evidence(const Cluster& cluster, const Catalog& catalog);

// Whether the node is powered down, or is a cloud or FUTURE node that has not registered. It may boot any image.
bool is_unbooted_node(const ConfLine& node);

}  // namespace snugjob::slurm
