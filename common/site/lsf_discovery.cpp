#include "site/lsf_discovery.hpp"

#include <unistd.h>

#include <unordered_set>

#include "base/run_or_warn.hpp"
#include "base/strings.hpp"
#include "lsf/host_list.hpp"
#include "lsf/starter_coverage.hpp"
#include "os/clock.hpp"
#include "os/file.hpp"
#include "site/lsf_catalog_cache.hpp"
#include "site/lsf_commands.hpp"
#include "site/lsf_conf.hpp"
#include "state/state_directory.hpp"

namespace snugjob {
namespace {

constexpr Seconds snapshot_refresh_interval = minutes(1);

std::string get_queue_snapshot_path(const Config& config) {
  return StateDirectory(config.state_dir).get_lsf_cache_path("live-queues");
}

std::string read_snapshot_file(const Config& config, const std::string& path) {
  return config.lsf.discover && ::access(path.c_str(), R_OK) == 0 ? read_file(path) : "";
}

// A saved listing may name hosts that join the cluster only on demand.
void append_absent_hosts(std::vector<NodeType> saved_types, std::vector<NodeType>& types) {
  std::unordered_set<std::string> live_hosts;
  for (const NodeType& type : types) live_hosts.insert(type.nodes.begin(), type.nodes.end());
  for (NodeType& type : saved_types) {
    std::erase_if(type.nodes, [&](const std::string& host) { return live_hosts.contains(host); });
    if (!type.nodes.empty() && type.memory.value < unbounded) types.push_back(std::move(type));
  }
}

}  // namespace

std::vector<NodeType> read_saved_lsf_hosts(const LsfConfig& config) {
  if (!config.lshosts) return {};
  std::optional<lsf::Listing> bhosts;
  if (config.bhosts) bhosts = {*config.bhosts, read_file(*config.bhosts)};
  return lsf::read_hosts({*config.lshosts, read_file(*config.lshosts)}, bhosts);
}

std::string get_lsf_host_snapshot_path(const Config& config) {
  return StateDirectory(config.state_dir).get_lsf_cache_path("live-hosts");
}

std::vector<NodeType> load_lsf_host_snapshot(const Config& config) {
  return parse_lsf_catalog_cache(read_snapshot_file(config, get_lsf_host_snapshot_path(config)), "", std::nullopt)
      .value_or(std::vector<NodeType>{});
}

lsf::QueueSnapshot load_lsf_queue_snapshot(const Config& config) {
  return lsf::parse_queue_snapshot(read_snapshot_file(config, get_queue_snapshot_path(config)))
      .value_or(lsf::QueueSnapshot{});
}

bool is_snapshot_current(const lsf::QueueSnapshot& snapshot) {
  return get_current_time() - snapshot.created_at <= max_lsf_snapshot_age;
}

lsf::ClusterSnapshot fetch_lsf_snapshot(const Config& config, Seconds timeout, std::vector<std::string>& warnings) {
  const auto run_command = [&](std::vector<std::string> arguments) {
    return run_lsf_command(config.lsf, std::move(arguments), timeout);
  };
  const lsf::Listing lshosts{"lshosts", run_command({"lshosts", "-w"})};
  const lsf::Listing bhosts{"bhosts", run_command({"bhosts", "-w"})};
  std::vector<NodeType> saved_types = read_saved_lsf_hosts(config.lsf);
  std::vector<NodeType> previous_types = load_lsf_host_snapshot(config);
  previous_types.append_range(saved_types);
  const std::vector<NodeType> types =
      lsf::restore_down_hosts(lsf::read_hosts(lshosts, bhosts), lsf::find_down_hosts(bhosts), previous_types);

  lsf::ClusterSnapshot snapshot{.queues = load_lsf_queue_snapshot(config)};
  snapshot.queues.created_at = get_current_time();
  const auto unit_mib = config.lsf.settings.unit_mib;
  run_or_warn(warnings, [&] { snapshot.queues.queues = lsf::parse_queues(run_command({"bqueues", "-l"}), unit_mib); });
  // LSF's derivatives have no bapp. Without the profiles or the groups, less is lowered or rejected.
  std::vector<std::string> ignored_errors;
  lsf::HostGroups groups;
  run_or_warn(ignored_errors,
              [&] { snapshot.queues.profiles = lsf::parse_queues(run_command({"bapp", "-l"}), unit_mib); });
  run_or_warn(ignored_errors, [&] { groups = lsf::parse_host_groups(run_command({"bmgroup", "-r", "-w"})); });
  snapshot.hosts = lsf::assign_queues(types, snapshot.queues.queues, groups);
  append_absent_hosts(std::move(saved_types), snapshot.hosts);
  lsf::find_neighbors_without_starter(snapshot);
  const auto lsf_conf = find_system_lsf_conf();
  snapshot.queues.can_modify_running_jobs =
      lsf_conf && to_lowercase(LsfParameters(*lsf_conf).get_value("LSB_MOD_ALL_JOBS")).starts_with('y');
  return snapshot;
}

bool refresh_lsf_snapshot(const Config& config, std::vector<std::string>& warnings) {
  const Seconds age = get_current_time() - load_lsf_queue_snapshot(config).created_at;
  if (!config.lsf.discover || (age >= Seconds{0} && age < snapshot_refresh_interval)) return false;
  const lsf::ClusterSnapshot snapshot = fetch_lsf_snapshot(config, minutes(1), warnings);
  const std::string hosts_path = get_lsf_host_snapshot_path(config);
  const std::string hosts_text = format_lsf_catalog_cache(snapshot.hosts, "");
  if (hosts_text != read_snapshot_file(config, hosts_path)) write_file_atomically(hosts_path, hosts_text);
  write_file_atomically(get_queue_snapshot_path(config), lsf::format_queue_snapshot(snapshot.queues));
  return true;
}

}  // namespace snugjob
