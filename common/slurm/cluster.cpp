#include "slurm/cluster.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <format>
#include <ranges>
#include <unordered_map>

#include "base/strings.hpp"
#include "slurm/hostlist.hpp"
#include "slurm/node_line.hpp"
#include "slurm/partition_line.hpp"
#include "slurm/site_policy_builder.hpp"

namespace snugjob::slurm {
namespace {

// A short line can refer to every node, so the total is limited too. This allows 65,536 nodes in over 200 partitions.
constexpr std::size_t max_node_references = std::size_t{1} << 24;

struct Node {
  std::string name;
  std::size_t shape_index;
  std::vector<std::size_t> partitions;
  bool is_dynamic = false;  // it is not in slurm.conf
};

// Every node by name, with its shape and the partitions that it belongs to.
class NodeTable {
 public:
  NodeTable(const Cluster& cluster, bool counts_memory) {
    shapes_.reserve(cluster.nodes.size());
    for (const ConfLine& line : cluster.nodes) {
      shapes_.push_back(parse_node_line(line, counts_memory));
      for (std::string& name : line.get_hosts("nodename")) {
        count_references(1, line);
        const auto [entry, is_new] = index_by_name_.try_emplace(name, nodes_.size());
        const bool is_dynamic = cluster.is_live && shapes_.size() > cluster.configured_node_line_count;
        if (is_new) nodes_.push_back({.name = std::move(name), .is_dynamic = is_dynamic});
        nodes_[entry->second].shape_index = shapes_.size() - 1;
      }
      if (nodes_.size() > max_hosts) throw InputError(line.location(), std::format("more than {} nodes", max_hosts));
    }
    for (const ConfLine& line : cluster.node_sets) node_sets_.emplace(line.get_string("nodeset"), &line);
  }

  // Adds the Nodes= of `line` to the partition. Returns the first name that is neither a node nor a NodeSet, if any.
  std::optional<std::string> add_partition_nodes(const ConfLine& line, std::size_t partition_index,
                                                 bool sets_allowed = true) {
    std::optional<std::string> unknown_name;
    for (const std::string& name : line.get_hosts("nodes")) {
      count_references(1, line);
      if (const auto node = index_by_name_.find(name); node != index_by_name_.end()) {
        add_to_partition(nodes_[node->second], partition_index);
      } else if (const auto set = node_sets_.find(name); sets_allowed && set != node_sets_.end()) {
        if (const auto feature = set->second->find("features")) add_nodes_with_feature(feature, partition_index, line);
        if (auto missing = add_partition_nodes(*set->second, partition_index, false); !unknown_name)
          unknown_name = std::move(missing);
      } else if (equals_ignore_case(name, "all")) {
        add_nodes_with_feature({}, partition_index, line);
      } else if (!unknown_name) {
        unknown_name = name;
      }
    }
    return unknown_name;
  }

  // Whether `key` of `line` names only nodes of slurm.conf, directly or in sets that do not select by feature.
  [[nodiscard]] bool names_only_static_nodes(const ConfLine& line, std::string_view key, bool sets_allowed = true) {
    return std::ranges::all_of(line.get_hosts(key), [&](const std::string& name) {
      count_references(1, line);
      if (const auto node = index_by_name_.find(name); node != index_by_name_.end())
        return !nodes_[node->second].is_dynamic;
      const auto set = node_sets_.find(name);
      return sets_allowed && set != node_sets_.end() && !set->second->find("features") &&
             names_only_static_nodes(*set->second, "nodes", false);
    });
  }

  // Nodes with the same shape, GRES and partitions form one type.
  std::vector<NodeType> group_into_types(const GresTypes& gres_types, std::vector<Partition>& partitions) const {
    std::vector<NodeType> types;
    std::unordered_map<std::string, std::size_t> type_index_by_key;
    const std::vector<std::size_t> shape_ids = assign_shape_ids();
    for (const Node& node : nodes_) {
      const NodeType& shape = shapes_[node.shape_index];
      std::vector<Gres> gres = gres_types.resolve_node_gres(node.name, shape.gres);
      const auto [entry, is_new] =
          type_index_by_key.try_emplace(make_type_key(node, shape_ids[node.shape_index], gres), types.size());
      if (is_new) {
        for (const std::size_t partition : node.partitions) partitions[partition].type_indices.push_back(types.size());
        types.push_back(shape);
        types.back().gres = std::move(gres);
      }
      types[entry->second].nodes.push_back(node.name);
    }
    for (NodeType& type : types) {
      type.name = compress_hostlist(type.nodes);
      type.count = std::ssize(type.nodes);
    }
    return types;
  }

 private:
  void count_references(std::size_t count, const ConfLine& line) {
    reference_count_ += count;
    if (reference_count_ <= max_node_references) return;
    throw InputError(line.location(), std::format("more than {} node references in total", max_node_references));
  }

  static void add_to_partition(Node& node, std::size_t partition_index) {
    if (node.partitions.empty() || node.partitions.back() != partition_index)
      node.partitions.push_back(partition_index);
  }

  void add_nodes_with_feature(std::optional<std::string_view> feature, std::size_t partition_index,
                              const ConfLine& line) {
    count_references(nodes_.size(), line);
    for (Node& node : nodes_) {
      if (!feature || std::ranges::contains(shapes_[node.shape_index].features, *feature))
        add_to_partition(node, partition_index);
    }
  }

  // One id per element of shapes_. Shapes that are equal apart from GRES share an id.
  [[nodiscard]] std::vector<std::size_t> assign_shape_ids() const {
    std::unordered_map<std::string, std::size_t> id_by_key;
    std::vector<std::size_t> ids;
    ids.reserve(shapes_.size());
    for (const NodeType& shape : shapes_) {
      std::string key =
          std::format("{} {} {} {} {} {} {} {} {}", shape.cpus.value, shape.memory.value,
                      shape.system_reserved_memory.value, shape.scratch->value, *shape.sockets, *shape.cores_per_socket,
                      *shape.threads_per_core, shape.cpus_per_core, join(shape.features, ","));
      ids.push_back(id_by_key.try_emplace(std::move(key), id_by_key.size()).first->second);
    }
    return ids;
  }

  static std::string make_type_key(const Node& node, std::size_t shape_id, const std::vector<Gres>& gres) {
    std::string key = std::to_string(shape_id) + "\n";
    for (const Gres& item : gres)
      key += std::format("{}:{}:{}:{},", item.name, item.type, item.count, item.max_count_per_job.value_or(-1));
    for (const std::size_t partition : node.partitions) key.append(" ").append(std::to_string(partition));
    return key;
  }

  std::vector<NodeType> shapes_;
  std::vector<Node> nodes_;
  std::unordered_map<std::string, std::size_t> index_by_name_;
  std::unordered_map<std::string, const ConfLine*> node_sets_;
  std::size_t reference_count_ = 0;
};

// Slurm sorts nodes by name, unless the topology ranks them. If the order is uncertain, uses the minimum memory and
// CPUs over the possible first nodes.
void set_first_node_resources(Partition& partition, const std::vector<NodeType>& types, const ConfLine& settings) {
  if (!partition.max_memory || partition.type_indices.empty()) return;
  const auto find_first_type = [&](int (*compare)(const char*, const char*)) {
    const auto is_name_less = [&](const std::string& a, const std::string& b) {
      return compare(a.c_str(), b.c_str()) < 0;
    };
    const auto get_first_name = [&](std::size_t type) {
      return *std::min_element(types[type].nodes.begin(), types[type].nodes.end(), is_name_less);
    };
    return std::ranges::min(partition.type_indices, is_name_less, get_first_name);
  };
  const bool ranked =
      settings.value_contains("topologyparam", "noderank") || settings.value_contains("topologyplugin", "torus");
  partition.first_node_memory = MiB{unbounded};
  partition.first_node_cpus = Cpus{unbounded};
  for (const std::size_t index :
       ranked ? partition.type_indices : std::vector{find_first_type(::strverscmp), find_first_type(::strcmp)}) {
    partition.first_node_memory =
        std::min(partition.first_node_memory, types[index].memory - types[index].system_reserved_memory);
    partition.first_node_cpus = std::min(partition.first_node_cpus, types[index].cpus);
  }
}

// Slurm ignores a partition's SelectTypeParameters unless the cluster allocates cores or sockets, as it does by
// default.
ConfLine drop_ignored_select_type(ConfLine line, const ConfLine& settings) {
  constexpr const char* key = "selecttypeparameters";
  if (settings.value_contains(key, "cr_") && !settings.value_contains(key, "cr_core") &&
      !settings.value_contains(key, "cr_socket"))
    line.set(key, "");
  return line;
}

// Whether no dynamic node can join the partition of `line` unless an administrator changes the partition. The
// controller lists its current nodes, so only slurm.conf shows Nodes=ALL.
bool has_fixed_nodes(const ConfLine& line, const Cluster& cluster, NodeTable& table) {
  const auto is_static = [&](const ConfLine& source) {
    return !source.get_hosts("nodes").empty() && table.names_only_static_nodes(source, "nodes") &&
           table.names_only_static_nodes(source, "nodesets");
  };
  const auto is_configured_as_static = [&](const ConfLine& configured) {
    return configured.get_string("partitionname") == line.get_string("partitionname") && is_static(configured);
  };
  return is_static(line) &&
         (!cluster.is_live || std::ranges::any_of(cluster.configured_partitions, is_configured_as_static));
}

void apply_qos(const Cluster& cluster, Catalog& catalog) {
  if (!has_accounting_database(cluster)) return;
  LimitOverrides& combined = catalog.unlisted_qos_overrides;
  if (!cluster.accounting) {
    combined = {true, true, true};
    return;
  }
  for (const auto& [name, qos] : cluster.accounting->qos) {
    const LimitOverrides& overrides = catalog.overrides_by_qos[name] = qos.overrides;
    combined = {combined.time || overrides.time, combined.max_nodes || overrides.max_nodes,
                combined.min_nodes || overrides.min_nodes};
  }
}

}  // namespace

bool has_accounting_database(const Cluster& cluster) {
  return cluster.settings.value_contains("accountingstoragetype", "slurmdbd");
}

Catalog build_catalog(const Cluster& cluster) {
  const ConfLine& settings = cluster.settings;
  const auto parse_partition = [&](const ConfLine& line) {
    return parse_partition_line(drop_ignored_select_type(line, settings), settings);
  };
  std::vector partitions(std::from_range, cluster.partitions | std::views::transform(parse_partition));
  // The last default wins.
  bool has_default = false;
  for (Partition& partition : std::views::reverse(partitions)) {
    if (partition.is_default) partition.is_default = !std::exchange(has_default, true);
  }
  const bool counts_memory = partitions.empty() || std::ranges::all_of(partitions, [](const Partition& partition) {
                               return partition.counts_memory;
                             });
  // A node_features plugin can reboot a node into other features, GRES and memory.
  const bool has_changeable_nodes = !settings.get_string("nodefeaturesplugins").empty();
  const bool has_dynamic_nodes = settings.get_positive_integer("maxnodecount") || has_changeable_nodes;

  NodeTable table(cluster, counts_memory);
  for (std::size_t index = 0; index < partitions.size(); ++index) {
    const auto unknown_name = table.add_partition_nodes(cluster.partitions[index], index);
    if (unknown_name && !cluster.is_live && !has_dynamic_nodes) {
      throw InputError(cluster.partitions[index].location(),
                       std::format("no NodeName or NodeSet line defines \"{}\"", sanitize_text(*unknown_name)));
    }
    Partition& partition = partitions[index];
    // So far may_gain_nodes is set only for a closed partition with an Alternate.
    partition.may_redirect_jobs = partition.may_gain_nodes || cluster.is_open_ended;
    partition.may_gain_nodes = partition.may_redirect_jobs || has_changeable_nodes || unknown_name ||
                               (has_dynamic_nodes && !has_fixed_nodes(cluster.partitions[index], cluster, table));
  }
  const bool any_partition_may_gain_nodes =
      std::ranges::any_of(partitions, [](const Partition& partition) { return partition.may_gain_nodes; });

  std::vector<NodeType> types = table.group_into_types(GresTypes(cluster), partitions);
  for (Partition& partition : partitions) set_first_node_resources(partition, types, settings);
  auto site_policy = std::make_shared<const SitePolicy>(build_site_policy(cluster, partitions));
  Catalog catalog(std::move(types), std::move(partitions));
  catalog.site_policy = std::move(site_policy);
  catalog.all_types_partition.may_redirect_jobs = cluster.is_open_ended;
  catalog.all_types_partition.may_gain_nodes =
      cluster.is_open_ended || has_dynamic_nodes || any_partition_may_gain_nodes;
  catalog.all_types_partition.counts_memory = counts_memory;
  catalog.is_slurm_22_05 = cluster.slurm_version.starts_with("22.05");
  const auto version_numbers = split(cluster.slurm_version, '.') | std::views::transform(parse_integer);
  catalog.adds_cpus_to_task =
      !std::ranges::lexicographical_compare(version_numbers, std::array{24, 11, 4}, std::less());
  apply_qos(cluster, catalog);
  return catalog;
}

}  // namespace snugjob::slurm
