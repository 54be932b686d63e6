// Which nodes of a running cluster have shown that they can lend memory.
#pragma once

#include <string>
#include <vector>

#include "core/job/request.hpp"

namespace snugjob {

// Nodes of one type that lack evidence for the same cause.
struct UnverifiedNodes {
  NodeType type;  // type.nodes lists only these nodes, and is empty for nodes that have yet to join the cluster
  std::string cause;
  std::string fix;
};

struct PartitionEvidence {
  std::string name;
  bool is_default = false;
  std::vector<UnverifiedNodes> unverified;
};

// The default value shows nothing, so no job can borrow.
struct LendingEvidence {
  std::vector<PartitionEvidence> partitions;
  bool may_change_partition = false;  // after snugjob has seen the job
};

// Whether a node of `type` may be allocated to the single-node `request`. Ignores amounts, which lowering changes.
bool may_host_job(const NodeType& type, const Request& request);

// Whether every node that may start the single-node `request` can lend.
bool can_all_nodes_lend(const LendingEvidence& evidence, const Request& request);

}  // namespace snugjob
