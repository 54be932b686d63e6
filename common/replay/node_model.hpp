// The nodes that a simulation or an estimate of node-hours assumes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/job/catalog.hpp"
#include "core/job/finished_job.hpp"

namespace snugjob {

struct Resources {
  double cpus = 0;
  double mib = 0;
  double gpus = 0;

  bool operator==(const Resources&) const = default;
  Resources& operator+=(const Resources& other) {
    return *this = {cpus + other.cpus, mib + other.mib, gpus + other.gpus};
  }
  Resources& operator-=(const Resources& other) { return *this += other * -1; }
  Resources operator*(double factor) const { return {cpus * factor, mib * factor, gpus * factor}; }

  [[nodiscard]] bool contains(const Resources& other) const {
    return other.cpus <= cpus && other.mib <= mib && other.gpus <= gpus;
  }

  // Divides each amount by that of `capacity`. A resource that `capacity` lacks gives 0.
  [[nodiscard]] Resources to_fractions_of(const Resources& capacity) const;
};

// Used where the site's nodes are unknown. It has GPUs only for the jobs that need them.
inline constexpr Resources default_node{.cpus = 64, .mib = 256 * 1024, .gpus = 4};

struct NodeGroup {
  Resources size;  // of one node
  double node_count = 1;
  std::optional<double> price;  // per node-hour
};

// The partition named `name`, or one with all node types if `catalog` has none of that name.
const Partition& find_partition_or_all(const Catalog& catalog, const std::string& name);

// By ascending size. Omits types of unknown size, and counts a type with an unlimited count as one node.
std::vector<NodeGroup> list_node_groups(const Catalog& catalog, const Partition& partition);

// All nodes of `groups`, or max_node_count of them in about the same proportions.
std::vector<Resources> sample_nodes(const std::vector<NodeGroup>& groups, std::size_t max_node_count);

// The job's original request, over all its nodes. An unknown request is one CPU a node and no memory.
Resources get_requested_resources(const FinishedJob& job);

}  // namespace snugjob
