// Checks that the catalog used for the fit check matches the cluster's actual nodes.

#include <algorithm>
#include <format>
#include <map>

#include "base/strings.hpp"
#include "lsf/host_list.hpp"
#include "scheduler/live_catalog.hpp"
#include "setup/check/checks.hpp"
#include "site/catalog_loader.hpp"
#include "site/lsf_catalog.hpp"
#include "slurm/hostlist.hpp"

namespace snugjob {
namespace {

std::string format_node_size(const NodeType& type) {
  return type.cpus.value < unbounded ? std::format("{} and {}", to_string(type.cpus), to_string(type.memory))
                                     : to_string(type.memory);
}

// Whether every request that fits `other` also fits `type`. Unknown amounts in `other` are ignored.
bool can_substitute_for(const NodeType& type, const NodeType& other) {
  const auto is_sufficient = [](auto available, auto required) {
    return required.value >= unbounded || available >= required;
  };
  return is_sufficient(type.cpus, other.cpus) && is_sufficient(type.memory, other.memory) &&
         (!type.gres_known || get_gpu_count(type) >= get_gpu_count(other));
}

std::vector<const NodeType*> find_uncovered_types(const std::vector<NodeType>& types,
                                                  const std::vector<NodeType>& covering_types) {
  std::vector<const NodeType*> found;
  for (const NodeType& type : types) {
    if (std::ranges::none_of(covering_types, [&](const NodeType& other) { return can_substitute_for(other, type); }))
      found.push_back(&type);
  }
  return found;
}

void report_uncovered_nodes(const std::vector<NodeType>& catalog, const std::vector<NodeType>& nodes,
                            const Config& config, const std::string& fix, Findings& findings) {
  for (const NodeType* node : find_uncovered_types(nodes, catalog)) {
    findings.add(
        config.policy.fit == Mode::enforce ? Severity::error : Severity::warning,
        std::format("{} ({}, {}) offers more than any configured type, so jobs that fit it would be rejected",
                    sanitize_text(node->name), format_node_size(*node), format_count(get_gpu_count(*node), "GPU")),
        fix);
  }
}

void compare_with_configured_types(const Catalog& cluster, const Config& config, Findings& findings) {
  const std::string fix = "correct instance_types, or remove it so that snugjob follows Slurm's own nodes";
  report_uncovered_nodes(config.instance_types, cluster.types, config, fix, findings);
  if (cluster.all_types_partition.may_gain_nodes) return;
  for (const NodeType* type : find_uncovered_types(config.instance_types, cluster.types)) {
    findings.add_warning(
        std::format("no node is as large as the type {} ({})", sanitize_text(type->name), format_node_size(*type)),
        fix);
  }
}

void compare_with_controller(const Catalog& file_catalog, const slurm::Cluster& live_cluster, Findings& findings) {
  std::map<std::string, std::vector<std::string>> nodes_by_difference;
  for (const NodeType& type : slurm::build_catalog(live_cluster).types) {
    for (const std::string& node : type.nodes) {
      const auto type_entry = file_catalog.type_index_by_node.find(node);
      if (type_entry == file_catalog.type_index_by_node.end() ||
          format_node_size(file_catalog.types[type_entry->second]) == format_node_size(type))
        continue;
      nodes_by_difference[std::format("{} in slurm.conf, but {} in the controller",
                                      format_node_size(file_catalog.types[type_entry->second]), format_node_size(type))]
          .push_back(node);
    }
  }
  for (const auto& [difference, nodes] : nodes_by_difference) {
    findings.add_warning(std::format("{}: {}", sanitize_text(slurm::compress_hostlist(nodes)), difference),
                         "a restart applies slurm.conf, so correct it if the change is unintended");
  }

  std::vector<std::string> invalid_nodes;
  for (const slurm::ConfLine& node : live_cluster.nodes) {
    if (node.value_contains("state", "invalid_reg")) invalid_nodes.emplace_back(node.get_string("nodename"));
  }
  if (invalid_nodes.empty()) return;
  findings.add_warning(sanitize_text(slurm::compress_hostlist(invalid_nodes)) +
                           " registered with fewer resources than slurm.conf specifies, and can run no job",
                       "`sinfo -R` shows which resource; copy the node line from `slurmd -C` or `snugjob generate`");
}

}  // namespace

void check_node_lines(const SlurmInstallation& installation, const Config& config, Findings& findings) {
  const Catalog catalog = slurm::build_catalog(installation.cluster);
  findings.add_ok(std::format("{}: {} in {}", installation.slurm_conf,
                              format_count(std::ssize(catalog.type_index_by_node), "node"),
                              format_count(std::ssize(catalog.partitions), "partition")));
  for (const slurm::ConfLine& line : installation.cluster.nodes) {
    if (line.find("realmemory")) continue;
    findings.add_error(std::format("{}: NodeName={} has no RealMemory, so Slurm defaults to 1 MiB", line.location(),
                                   sanitize_text(line.get_string("nodename"))),
                       "add it, from `slurmd -C` on the node or from `snugjob generate`");
  }
  std::vector<std::string> partitions_without_memory;
  for (const Partition& partition : catalog.partitions) {
    if (!partition.counts_memory) partitions_without_memory.push_back(partition.name);
  }
  if (partitions_without_memory.empty() || config.policy.memory.mode == Mode::off) return;
  findings.add_warning(std::format("memory is not a scheduled resource in partition {}, so lowering it frees nothing",
                                   sanitize_text(join(partitions_without_memory, ", "))),
                       "set SelectTypeParameters to CR_Core_Memory or CR_CPU_Memory");
}

void check_slurm_drift(const SlurmInstallation& installation, const Config& config, Findings& findings) {
  const Catalog file_catalog = slurm::build_catalog(installation.cluster);
  std::optional<slurm::Cluster> live_cluster;
  try {
    if (find_active_slurm_conf(config)) live_cluster = fetch_slurm_cluster(installation.slurm_conf);
    live_cluster ? compare_with_controller(file_catalog, *live_cluster, findings)
                 : findings.add_ok("no controller runs on this slurm.conf");
  } catch (const Error& error) {
    findings.add_warning(std::format("the live nodes are not compared ({})", error.what()),
                         "check again once slurmctld is up");
  }
  if (has_configured_types(config))
    compare_with_configured_types(live_cluster ? slurm::build_catalog(*live_cluster) : file_catalog, config, findings);
}

void check_lsf_drift(const Config& config, Findings& findings) {
  const Catalog catalog = load_lsf_catalog(config);
  if (catalog.types.empty()) {
    return findings.add_warning("no host or type is configured, so no job is rejected",
                                "set lsf.discover and run `snugjob sync`, or set instance_types");
  }
  std::vector<NodeType> hosts;
  try {
    const auto fetch_listing = [&](const std::string& command) {
      return lsf::Listing{command, fetch_lsf_listing(config.lsf, command)};
    };
    hosts = lsf::read_hosts(fetch_listing("lshosts"), fetch_listing("bhosts"));
  } catch (const Error& error) {
    return findings.add_warning(std::format("the live hosts are not compared ({})", error.what()),
                                "source LSF's profile, and check again");
  }
  report_uncovered_nodes(catalog.types, hosts, config,
                         "run `snugjob sync` with lsf.discover, or correct instance_types", findings);
}

}  // namespace snugjob
