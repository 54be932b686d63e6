#include "slurm/live_state.hpp"

#include <algorithm>
#include <ranges>
#include <unordered_set>
#include <utility>

#include "base/strings.hpp"

namespace snugjob::slurm {

bool has_later_submit_plugin(const Cluster& configured, FitContext context) {
  const std::vector<std::string> plugins = split_tokens(configured.settings.get_string("jobsubmitplugins"), ",");
  const auto is_hook = [](const std::string& name) { return name.ends_with("snugjob"); };
  if (context == FitContext::queue || plugins.empty() || is_hook(plugins.back())) return false;
  return context == FitContext::hook || std::ranges::any_of(plugins, is_hook);
}

Cluster resolve_cluster(Cluster configured, std::optional<LiveState> live, FitContext context) {
  // In a federation, a sibling cluster may run the job.
  configured.is_open_ended = has_later_submit_plugin(configured, context) || (live && live->is_federated);
  if (!live) return configured;
  configured.is_live = true;
  configured.configured_partitions = std::exchange(configured.partitions, std::move(live->partitions));
  configured.configured_node_line_count = configured.nodes.size();
  configured.nodes.append_range(live->nodes | std::views::as_rvalue);
  configured.accounting = std::move(live->accounting);
  return configured;
}

std::vector<HiddenNode> find_hidden_nodes(const Cluster& configured, const std::vector<ConfLine>& visible_nodes) {
  std::unordered_set<std::string_view> visible_names;
  for (const ConfLine& node : visible_nodes) visible_names.insert(node.get_string("nodename"));
  std::vector<HiddenNode> hidden_nodes;
  for (const ConfLine& line : configured.nodes) {
    for (std::string& name : line.get_hosts("nodename")) {
      if (!visible_names.contains(name)) hidden_nodes.push_back({std::move(name), &line});
    }
  }
  return hidden_nodes;
}

}  // namespace snugjob::slurm
