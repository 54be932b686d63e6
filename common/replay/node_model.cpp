#include "replay/node_model.hpp"

#include <algorithm>
#include <tuple>

#include "replay/job_list.hpp"

namespace snugjob {

Resources Resources::to_fractions_of(const Resources& capacity) const {
  const auto divide = [](double amount, double total) { return total > 0 ? amount / total : 0; };
  return {divide(cpus, capacity.cpus), divide(mib, capacity.mib), divide(gpus, capacity.gpus)};
}

const Partition& find_partition_or_all(const Catalog& catalog, const std::string& name) {
  const auto found = std::ranges::find(catalog.partitions, name, &Partition::name);
  return found != catalog.partitions.end() ? *found : catalog.all_types_partition;
}

std::vector<NodeGroup> list_node_groups(const Catalog& catalog, const Partition& partition) {
  std::vector<NodeGroup> groups;
  for (const std::size_t type_index : partition.type_indices) {
    const NodeType& type = catalog.types.at(type_index);
    if (std::min(type.cpus.value, type.count.value_or(1)) <= 0 ||
        std::max(type.cpus.value, type.memory.value) >= unbounded)
      continue;
    groups.push_back({{type.cpus.to_double(), type.memory.to_double(), static_cast<double>(get_gpu_count(type))},
                      static_cast<double>(type.count.value_or(1)),
                      type.price});
  }
  std::ranges::stable_sort(
      groups, {}, [](const NodeGroup& group) { return std::tuple(group.size.gpus, group.size.mib, group.size.cpus); });
  return groups;
}

std::vector<Resources> sample_nodes(const std::vector<NodeGroup>& groups, std::size_t max_node_count) {
  double total_count = 0;
  for (const NodeGroup& group : groups) total_count += group.node_count;
  const double stride = std::max(1.0, total_count / static_cast<double>(max_node_count));
  std::vector<Resources> nodes;
  double cumulative_count = 0;
  for (const NodeGroup& group : groups) {
    cumulative_count += group.node_count;
    while ((static_cast<double>(nodes.size()) + 0.5) * stride < cumulative_count) nodes.push_back(group.size);
  }
  return nodes;
}

Resources get_requested_resources(const FinishedJob& job) {
  return {std::max(job.requested_cpus.value_or(Cpus{}), Cpus{get_node_count(job)}).to_double(),
          job.requested_memory.value_or(MiB{}).to_double(), static_cast<double>(job.gpu_count)};
}

}  // namespace snugjob
