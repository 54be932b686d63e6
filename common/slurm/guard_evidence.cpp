#include "slurm/guard_evidence.hpp"

#include <algorithm>
#include <format>
#include <unordered_map>

#include "base/strings.hpp"
#include "core/annotations/guard_status.hpp"

namespace snugjob::slurm {
namespace {

constexpr const char* load_guard_fix = "load the guard in plugstack.conf there, and restart slurmd";
constexpr const char* require_guard_fix =
    "load the guard as `required` in the image's plugstack.conf, and boot one node of the partition";

// 0 if slurmd has not registered since slurmctld started.
Seconds get_slurmd_start_time(const ConfLine& node) {
  return {parse_integer(node.get_string("slurmdstarttime")).value_or(0)};
}

struct NodeReport {
  std::optional<GuardStatus> status;
  bool is_unbooted = false;
  bool is_outdated = false;  // `status` is from another slurmd than the one that runs
};

using NodeReports = std::unordered_map<std::string, NodeReport>;

NodeReports read_node_reports(const Cluster& cluster) {
  NodeReports reports;
  for (const ConfLine& line : cluster.nodes) {
    NodeReport report{find_guard_status(line.get_string("comment")), is_unbooted_node(line)};
    // A node that is down or has not registered has no running slurmd to compare with, so its last status stands.
    const Seconds start_time = get_slurmd_start_time(line);
    report.is_outdated = report.status && !report.is_unbooted && start_time != Seconds{0} &&
                         start_time != report.status->slurmd_start_time;
    for (std::string& name : line.get_hosts("nodename")) reports.insert_or_assign(std::move(name), report);
  }
  return reports;
}

// Whether the partition's other nodes vouch for one that has never booted.
bool is_guard_required(const Partition& partition, const Catalog& catalog, const NodeReports& reports) {
  bool is_required = false;
  for (const std::size_t index : partition.type_indices) {
    for (const std::string& node : catalog.types[index].nodes) {
      const NodeReport& report = reports.at(node);
      if (!report.status) continue;
      if (!report.status->obstacle.empty()) return false;
      is_required = is_required || (report.status->is_required && !report.is_outdated);
    }
  }
  return is_required;
}

// Returns nullopt if the node can lend. The result has no `type`.
std::optional<UnverifiedNodes> find_missing_evidence(const NodeReport& report, bool is_required_in_partition) {
  const auto& status = report.status;
  if (report.is_outdated) return {{.cause = "slurmd has restarted without the guard", .fix = load_guard_fix}};
  if (status && !status->obstacle.empty()) {
    return {{.cause = std::format("the guard cannot lend ({})", sanitize_text(status->obstacle)),
             .fix = "remove that obstacle, and restart slurmd"}};
  }
  if (report.is_unbooted) {
    if (status ? status->is_required : is_required_in_partition) return {};
    return {{.cause = "not booted, and may boot without the guard", .fix = require_guard_fix}};
  }
  if (status) return {};
  return {{.cause = "the guard has published no status", .fix = load_guard_fix}};
}

void add_unverified_nodes(const NodeType& type, const NodeReports& reports, bool is_required_in_partition,
                          std::vector<UnverifiedNodes>& groups) {
  const auto first_index = std::ssize(groups);
  for (const std::string& node : type.nodes) {
    auto missing = find_missing_evidence(reports.at(node), is_required_in_partition);
    if (!missing) continue;
    auto group = std::ranges::find(groups.begin() + first_index, groups.end(), missing->cause, &UnverifiedNodes::cause);
    if (group == groups.end()) {
      missing->type = type;
      missing->type.nodes.clear();
      group = groups.insert(group, *std::move(missing));
    }
    group->type.nodes.push_back(node);
  }
}

}  // namespace

bool is_unbooted_node(const ConfLine& node) {
  return node.value_contains("state", "powered_down") || node.value_contains("state", "powering_") ||
         node.value_contains("state", "future") ||
         (node.value_contains("state", "cloud") && get_slurmd_start_time(node) == Seconds{0});
}

LendingEvidence collect_lending_evidence(const Cluster& cluster, const Catalog& catalog) {
  if (!cluster.is_live) return {};
  const NodeReports reports = read_node_reports(cluster);
  const bool may_gain_nodes = cluster.settings.get_positive_integer("maxnodecount") > std::ssize(reports);
  LendingEvidence evidence{.may_change_partition = cluster.is_open_ended};
  for (const Partition& partition : catalog.partitions) {
    auto& unverified = evidence.partitions.emplace_back(partition.name, partition.is_default).unverified;
    const bool is_required = is_guard_required(partition, catalog, reports);
    for (const std::size_t index : partition.type_indices)
      add_unverified_nodes(catalog.types[index], reports, is_required, unverified);
    if (may_gain_nodes && !is_required)
      unverified.push_back({.cause = "MaxNodeCount lets nodes join without the guard", .fix = require_guard_fix});
  }
  return evidence;
}

}  // namespace snugjob::slurm
