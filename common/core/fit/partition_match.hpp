// Matches a request against one partition's limits and the combined capacity of its nodes.
#pragma once

#include <algorithm>
#include <optional>
#include <string_view>

#include "core/fit/effective_request.hpp"

namespace snugjob {

// The first reason found that the partition cannot run the job.
struct PartitionMismatch {
  enum class Kind {
    time_limit,
    max_nodes,
    min_nodes,
    memory_limit,
    no_suitable_node,  // no type is suitable
    nodes,             // too few nodes are suitable
    required_node,     // `name` is not in the partition, is excluded, or is not suitable
    tasks,
    memory,
    gres,                // `name` is the GRES name
    counted_constraint,  // `name` is the constraint's text
  };

  Kind kind;
  std::int64_t available = 0;
  std::int64_t required = 0;
  std::string_view name;
};

// The partition limits that the request's QOS or reservation may override.
LimitOverrides get_limit_overrides(const Request& request, const Partition& partition, const Catalog& catalog);

// Checks only the partition's limits on time, nodes and memory.
std::optional<PartitionMismatch> find_exceeded_limit(const EffectiveRequest& effective, const Catalog& catalog,
                                                     LimitOverrides overrides);

// Returns nullopt if the job can be placed. Each check is a necessary condition, so a mismatch is definitive.
std::optional<PartitionMismatch> find_partition_mismatch(const EffectiveRequest& effective, const Catalog& catalog,
                                                         LimitOverrides overrides);

// Whether `predicate` holds for `effective` with at least one of request.matching_or_constraints selected.
template <typename Predicate>
bool is_true_for_any_choice(EffectiveRequest effective, const Predicate& predicate) {
  const std::vector<NodeConstraint>& choices = effective.request.matching_or_constraints;
  if (choices.empty()) return predicate(effective);
  return std::any_of(choices.begin(), choices.end(), [&](const NodeConstraint& choice) {
    effective.choice = &choice;
    return predicate(effective);
  });
}

}  // namespace snugjob
