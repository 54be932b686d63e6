// Merges a running controller's state into slurm.conf. The hook fetches that state by RPC, and the command by scontrol.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "slurm/cluster.hpp"

namespace snugjob::slurm {

struct LiveState {
  std::vector<ConfLine> partitions;
  std::vector<ConfLine> nodes;  // a node that is absent keeps its slurm.conf values
  // These two are fetched only if has_accounting_database().
  std::shared_ptr<const AccountingRecords> accounting;
  bool is_federated = false;
};

// Where a job is checked against the cluster.
enum class FitContext {
  hook,            // in slurmctld, before any later job_submit plugin
  simulated_hook,  // in `explain`; if JobSubmitPlugins does not list snugjob, it is assumed to be last
  queue,           // after all job_submit plugins have run
};

// Whether a job_submit plugin has yet to run in `context`. It may change the job's partition or reduce its request.
bool has_later_submit_plugin(const Cluster& configured, FitContext context);

// Returns `configured` with `live`, if any, applied, and with is_open_ended set.
Cluster resolve_cluster(Cluster configured, std::optional<LiveState> live, FitContext context);

struct HiddenNode {
  std::string name;
  const ConfLine* line;  // its element of Cluster::nodes
};

// Returns the nodes of `configured` that are not in `visible_nodes`. Slurm 22.05 omits powered-down cloud nodes from
// its node list, and returns one only when it is requested by name.
std::vector<HiddenNode> find_hidden_nodes(const Cluster& configured, const std::vector<ConfLine>& visible_nodes);

}  // namespace snugjob::slurm
