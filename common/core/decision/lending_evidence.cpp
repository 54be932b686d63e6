#include "core/decision/lending_evidence.hpp"

#include <algorithm>

namespace snugjob {

bool may_host_job(const NodeType& type, const Request& request) {
  if (type.nodes.empty()) return true;
  const auto is_of_type = [&](const std::string& node) { return std::ranges::contains(type.nodes, node); };
  const auto is_excluded = [&](const std::string& node) { return std::ranges::contains(request.excluded_nodes, node); };
  const auto may_match = [&](const NodeConstraint& constraint) { return constraint.may_match(type); };
  return (request.required_nodes.empty() || std::ranges::any_of(request.required_nodes, is_of_type)) &&
         !std::ranges::all_of(type.nodes, is_excluded) && std::ranges::all_of(request.constraints, may_match);
}

bool can_all_nodes_lend(const LendingEvidence& evidence, const Request& request) {
  // A partial request names a reservation, whose partition is unknown.
  const bool may_use_any_partition = evidence.may_change_partition || request.partial;
  const auto may_host = [&](const UnverifiedNodes& nodes) { return may_host_job(nodes.type, request); };
  std::size_t partition_count = 0;
  for (const PartitionEvidence& partition : evidence.partitions) {
    const bool is_requested =
        request.partitions.empty() ? partition.is_default : std::ranges::contains(request.partitions, partition.name);
    if (!is_requested && !may_use_any_partition) continue;
    if (std::ranges::any_of(partition.unverified, may_host)) return false;
    ++partition_count;
  }
  return partition_count >= std::max<std::size_t>(request.partitions.size(), 1);
}

}  // namespace snugjob
