// Computes how many nodes of each type are required to start every job by the target time.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "plan/timeline.hpp"

namespace snugjob::provision {

// The properties of a node type that packing uses.
struct Bin {
  ResourceVector capacity;
  bool preemptible = false;
  std::optional<double> price;
  std::int64_t min_nodes = 0;
  std::optional<std::int64_t> max_nodes;
};

// Jobs with the same allowed bins, ignoring size. Each demand must fit at least one allowed bin.
struct JobGroup {
  std::vector<bool> allowed;  // Indexed by bin.
  bool preemptible = false;
  std::vector<JobDemand> demands;
};

// Indexed by bin.
using NodeCounts = std::vector<std::int64_t>;

// Assigns each job to the smallest bin below max_nodes that can hold it, preferring preemptible bins where allowed. If
// every bin has a price, also packs by price, and returns that result if it exceeds max_nodes by less or, on a tie,
// costs less. The counts are not clamped to min_nodes and max_nodes.
NodeCounts pack_jobs(const std::vector<Bin>& bins, const std::vector<JobGroup>& groups, Horizon horizon);

}  // namespace snugjob::provision
