// Keeps the ClusterSnapshot current: from slurm.conf at first, then from slurmctld, including scontrol changes.
#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "job_submit/controller_client.hpp"
#include "job_submit/shared_state.hpp"

namespace snugjob::plugin {

class ClusterWatcher {
 public:
  explicit ClusterWatcher(SharedState& state);

  // Refreshes at once if a partition has changed, within the CPU budget if a node has, and otherwise periodically.
  void poll();

 private:
  using Clock = std::chrono::steady_clock;

  // Watches one of slurmctld's update timestamps.
  struct ChangeDetector {
    // The timestamp has a resolution of one second, so this is also true once the second of the last change has ended,
    // unless `fetch_time` is later.
    [[nodiscard]] bool has_changed(std::optional<time_t> update_time, time_t fetch_time) const;

    std::optional<time_t> handled_update_time;
  };

  void reload_slurm_conf();
  void refresh_from_controller();
  void refresh_accounting();
  void publish_snapshot(std::optional<slurm::LiveState> live, time_t fetch_time);
  void clear_snapshot();

  SharedState& state_;
  std::string path_;
  std::optional<slurm::Cluster> configured_cluster_;
  ControllerClient controller_;
  ChangeDetector partition_changes_;
  ChangeDetector node_changes_;
  time_t last_refresh_time_ = 0;
  Clock::time_point next_periodic_refresh_;
  Clock::time_point budget_spent_until_;  // a token bucket: the CPU time used so far is paid off at this time
  std::shared_ptr<const AccountingRecords> accounting_;
  Clock::time_point next_accounting_refresh_;
  Clock::duration accounting_cost_{};  // the CPU time of refresh_accounting() in the current poll
};

}  // namespace snugjob::plugin
