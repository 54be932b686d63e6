#include "core/job/catalog.hpp"

#include <algorithm>
#include <numeric>

namespace snugjob {

namespace {

// Sorts the types by descending memory, so that the fit check nearly always accepts or rejects at the first type.
void index_partition(Partition& partition, const std::vector<NodeType>& types) {
  const auto has_more_memory = [&](std::size_t a, std::size_t b) { return types[a].memory > types[b].memory; };
  std::ranges::stable_sort(partition.type_indices, has_more_memory);
  partition.max_type_cpus = Cpus{0};
  partition.min_cpus_per_core = unbounded;
  partition.max_cpus_per_core = 1;
  for (const std::size_t index : partition.type_indices) {
    partition.max_type_cpus = std::max(partition.max_type_cpus, types[index].cpus);
    partition.min_cpus_per_core = std::min(partition.min_cpus_per_core, types[index].cpus_per_core);
    partition.max_cpus_per_core = std::max(partition.max_cpus_per_core, types[index].cpus_per_core);
  }
}

}  // namespace

Catalog::Catalog(std::vector<NodeType> node_types, std::vector<Partition> node_partitions)
    : types(std::move(node_types)), partitions(std::move(node_partitions)) {
  all_types_partition.type_indices.resize(types.size());
  std::ranges::iota(all_types_partition.type_indices, 0);
  for (const std::size_t index : all_types_partition.type_indices) {
    for (const std::string& node : types[index].nodes) type_index_by_node.emplace(node, index);
  }
  index_partition(all_types_partition, types);
  for (Partition& partition : partitions) index_partition(partition, types);
}

std::optional<std::vector<const Partition*>> Catalog::find_partitions(const Request& request) const {
  if (types.empty() && !all_types_partition.may_gain_nodes) return {};
  if (partitions.empty() || (request.partial && request.partitions.empty())) return std::vector{&all_types_partition};
  const auto get_fallback = [this] {
    return unlisted_partitions_have_all_types ? std::optional(std::vector{&all_types_partition}) : std::nullopt;
  };
  std::vector<const Partition*> matches;
  for (const std::string& name : request.partitions) {
    const auto has_name = [&](const Partition& partition) { return partition.name == name; };
    const auto partition = std::ranges::find_if(partitions, has_name);
    if (partition == partitions.end()) return get_fallback();
    matches.push_back(&*partition);
  }
  if (request.partitions.empty()) {
    for (const Partition& partition : partitions) {
      if (partition.is_default) matches.push_back(&partition);
    }
  }
  if (matches.empty()) return get_fallback();
  return matches;
}

}  // namespace snugjob
