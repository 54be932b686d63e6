#include "scheduler/live_catalog.hpp"

#include <algorithm>

#include "base/strings.hpp"
#include "os/file.hpp"
#include "os/process.hpp"
#include "site/catalog_loader.hpp"
#include "site/lsf_catalog.hpp"
#include "slurm/guard_evidence.hpp"
#include "slurm/sacctmgr_output.hpp"
#include "slurm/site_policy_builder.hpp"

namespace snugjob {
namespace {

// If slurmctld is down, scontrol retries for 10 seconds or more.
constexpr Seconds ping_timeout{3};

std::string run_scontrol_show(const std::string& slurm_conf, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"scontrol", "--all", "--local", "--future", "--oneliner", "show"});
  return capture_output(
      {.arguments = std::move(arguments), .environment = {"SLURM_CONF=" + slurm_conf, "SLURM_TIME_FORMAT=%s"}});
}

std::vector<slurm::ConfLine> parse_scontrol_lines(std::string_view output, std::string_view first_key) {
  std::vector<slurm::ConfLine> conf_lines;
  for (const std::string_view line : split(output, '\n')) {
    if (!line.starts_with(first_key)) continue;
    slurm::ConfLine& conf_line = conf_lines.emplace_back(slurm::ConfLine::parse(line, "scontrol", false));
    // A comment may contain spaces, so it is taken with all that follows it.
    constexpr std::string_view comment_key = " Comment=";
    if (const std::size_t position = line.find(comment_key); position != std::string_view::npos)
      conf_line.set("comment", std::string(line.substr(position + comment_key.size())));
  }
  return conf_lines;
}

// Slurm 22.05 shows a powered-down cloud node only to `sinfo --nodes` with that single name. Only its features, GRES
// and comment can differ from slurm.conf.
void update_hidden_node(const std::string& slurm_conf, slurm::ConfLine& node) {
  const std::string output =
      capture_output({{"sinfo", "--all", "--noheader", "--Node", "--nodes", std::string(node.get_string("nodename")),
                       "--Format=Features:0|,Gres:0|,Comment:0"},
                      {"SLURM_CONF=" + slurm_conf}});
  std::string_view cells = split_once(output, '\n').first;
  if (cells.empty()) return;
  for (const char* key : {"features", "gres"}) {
    const auto [cell, rest] = split_once(cells, '|');
    node.set(key, std::string(trim(cell)));
    cells = rest;
  }
  node.set("comment", std::string(cells));
}

std::vector<slurm::ConfLine> fetch_nodes(const std::string& slurm_conf, const slurm::Cluster& configured) {
  constexpr std::size_t max_hidden_node_queries = 64;
  std::vector<slurm::ConfLine> nodes = parse_scontrol_lines(run_scontrol_show(slurm_conf, {"node"}), "NodeName=");
  const std::vector<slurm::HiddenNode> hidden_nodes = slurm::find_hidden_nodes(configured, nodes);
  if (hidden_nodes.size() > max_hidden_node_queries) return nodes;  // hidden nodes keep their slurm.conf values
  for (const auto& [name, line] : hidden_nodes) {
    nodes.emplace_back(*line).set("nodename", name);
    update_hidden_node(slurm_conf, nodes.back());
  }
  return nodes;
}

// sacctmgr shows every QOS to every user, where scontrol may not. Returns null if a listing fails.
std::shared_ptr<const AccountingRecords> fetch_accounting_records(const std::string& slurm_conf,
                                                                  const slurm::ConfLine& settings) {
  bool has_failed = false;
  const auto run_sacctmgr_show = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"sacctmgr", "--noheader", "--parsable2", "show"});
    ProcessResult result = run_process({std::move(arguments), {"SLURM_CONF=" + slurm_conf}});
    has_failed = has_failed || result.status != 0;
    return std::move(result.output);
  };
  const std::string qos_output = run_sacctmgr_show({"qos", std::string(slurm::qos_format)});
  const std::string cluster = "Clusters=" + to_lowercase(settings.get_string("clustername"));
  const bool needs_users = !has_failed && slurm::parse_enforcement(settings).enforces_associations;
  auto records = slurm::parse_sacctmgr_output(
      qos_output,
      needs_users ? run_sacctmgr_show({"associations", cluster, std::string(slurm::association_format)}) : "",
      needs_users ? run_sacctmgr_show({"users", std::string(slurm::user_format)}) : "");
  return records && !has_failed ? std::make_shared<const AccountingRecords>(*std::move(records)) : nullptr;
}

// Returns "" on failure. The client's own version may be older than the controller's.
std::string fetch_controller_version(const std::string& slurm_conf) {
  const std::vector<std::string> tokens =
      split_tokens(run_process({{"scontrol", "show", "config"}, {"SLURM_CONF=" + slurm_conf}}).output, " =\n");
  const auto key = std::ranges::find(tokens, "SLURM_VERSION");
  return tokens.end() - key > 1 ? *std::next(key) : "";
}

slurm::LiveState fetch_partitions_and_nodes(const std::string& slurm_conf, const slurm::Cluster& configured) {
  const ProcessResult ping = run_process(
      {.arguments = {"scontrol", "ping"}, .environment = {"SLURM_CONF=" + slurm_conf}, .timeout = ping_timeout});
  if (!ping.output.contains("is UP")) throw SchedulerError("slurmctld does not answer `scontrol ping`");
  slurm::LiveState live{
      .partitions = parse_scontrol_lines(run_scontrol_show(slurm_conf, {"partition"}), "PartitionName="),
      .nodes = fetch_nodes(slurm_conf, configured)};
  return live;
}

slurm::LiveState fetch_live_state(const std::string& slurm_conf, const slurm::Cluster& configured) {
  slurm::LiveState live = fetch_partitions_and_nodes(slurm_conf, configured);
  if (slurm::has_accounting_database(configured)) {
    live.accounting = fetch_accounting_records(slurm_conf, configured.settings);
    live.is_federated = run_scontrol_show(slurm_conf, {"federation"}).contains("Sibling");
  }
  return live;
}

}  // namespace

slurm::Cluster fetch_slurm_cluster(const std::string& slurm_conf, slurm::FitContext context) {
  slurm::Cluster configured = load_slurm_conf(slurm_conf);
  slurm::LiveState live = fetch_live_state(slurm_conf, configured);
  // The version matters only to decisions at submission.
  if (context != slurm::FitContext::queue) configured.slurm_version = fetch_controller_version(slurm_conf);
  return slurm::resolve_cluster(std::move(configured), std::move(live), context);
}

LendingEvidence fetch_slurm_lending_evidence(const std::string& slurm_conf, slurm::FitContext context) {
  slurm::Cluster configured = load_slurm_conf(slurm_conf);
  slurm::LiveState live = fetch_partitions_and_nodes(slurm_conf, configured);
  const slurm::Cluster cluster = slurm::resolve_cluster(std::move(configured), std::move(live), context);
  return slurm::collect_lending_evidence(cluster, slurm::build_catalog(cluster));
}

std::optional<std::string> find_active_slurm_conf(const Config& config) {
  const auto active_path = find_system_slurm_conf();
  return active_path && get_file_version(config.slurm_conf.value_or(*active_path)) == get_file_version(*active_path)
             ? active_path
             : std::nullopt;
}

Catalog fetch_catalog(const Config& config, Scheduler scheduler) {
  return scheduler == Scheduler::lsf ? fetch_lsf_catalog(config)
                                     : fetch_slurm_catalog(config, slurm::FitContext::queue);
}

Catalog fetch_slurm_catalog(const Config& config, slurm::FitContext context) {
  const auto active_path = find_active_slurm_conf(config);
  if (!active_path) return load_slurm_catalog(config, context);
  if (!has_configured_types(config)) return slurm::build_catalog(fetch_slurm_cluster(*active_path, context));
  // Configured types need the controller only for its accounting records.
  Catalog catalog = load_slurm_catalog(config, context);
  if (catalog.site_policy && catalog.site_policy->enforces_associations)
    inherit_cluster_policy(catalog, slurm::build_catalog(fetch_slurm_cluster(*active_path, context)));
  return catalog;
}

}  // namespace snugjob
