// Fetches the current nodes and partitions from slurmctld through the public client API. Never call this from a
// hook: the RPCs need locks that the hook's caller holds, and would deadlock.
#pragma once

#include <ctime>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "slurm/live_state.hpp"

namespace snugjob::plugin {

// These return slurmctld's last_part_update and last_node_update, or nullopt if this Slurm release does not export
// them.
std::optional<time_t> get_partition_update_time();
std::optional<time_t> get_node_update_time();

// Timestamps have a resolution of one second, so an update in the second of `fetch_time` may have followed the fetch.
inline bool is_unchanged_since(std::optional<time_t> update_time, time_t fetch_time) {
  return update_time && *update_time < fetch_time;
}

class ControllerClient {
 public:
  // `configured` is from slurm.conf. Throws SchedulerError if an RPC fails.
  slurm::LiveState fetch_live_state(const slurm::Cluster& configured);

  // No node of the last fetch_live_state() was read before this time.
  [[nodiscard]] time_t node_fetch_time() const { return node_fetch_time_; }

 private:
  std::vector<slurm::ConfLine> fetch_nodes(const slurm::Cluster& configured);
  void fetch_hidden_nodes(const std::vector<slurm::HiddenNode>& nodes);

  std::map<std::string, slurm::ConfLine> hidden_nodes_;
  std::size_t next_hidden_index_ = 0;
  time_t node_fetch_time_ = 0;
  time_t scan_start_time_ = 0;  // when the current scan of hidden nodes began
};

}  // namespace snugjob::plugin
