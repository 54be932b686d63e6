// Converts required node counts to the counts to request: smoothing, preemption compensation and min/max limits.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/job/node_type.hpp"
#include "plan/workload.hpp"

namespace snugjob::provision {

using CountsByType = std::map<std::string, std::int64_t>;

struct ScalerOptions {
  Horizon horizon;
  double smoothing = 0;     // the weight of the previous run's estimate
  double compensation = 0;  // non-preemptible nodes to add per missing preemptible node
  CountsByType min_nodes;
  CountsByType max_nodes;  // defaults to NodeType::count
  CountsByType running;    // the nodes that the cloud granted for the previous plan
};

// State that persists between runs.
struct ScalerState {
  struct Entry {
    double estimate = 0;
    std::int64_t requested_count = 0;
  };
  std::map<std::string, Entry> types;
};

ScalerState load_scaler_state(const std::string& path);  // returns an empty state if `path` does not exist
void save_scaler_state(const std::string& path, const ScalerState& state);

struct PlanLine {
  const NodeType* type = nullptr;
  std::int64_t required_count = 0;  // the result of packing
  std::int64_t desired_count = 0;   // after smoothing and compensation
  std::int64_t node_count = 0;      // clamped to min_nodes and max_nodes
};

// Returns one line per entry of `types`, in the same order, and updates `state`.
std::vector<PlanLine> make_plan(const std::vector<NodeType>& types, const Workload& workload,
                                const ScalerOptions& options, ScalerState& state);

}  // namespace snugjob::provision
