// Fetches the hosts, queues and application profiles from LSF's commands, and stores a snapshot in state_dir.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/config.hpp"
#include "lsf/cluster_snapshot.hpp"

namespace snugjob {

// A rejection that rests on an older snapshot is confirmed with LSF's commands, and no job is protected by one.
inline constexpr Seconds max_lsf_snapshot_age = minutes(5);

// Returns the hosts in the files of lsf.lshosts and lsf.bhosts.
std::vector<NodeType> read_saved_lsf_hosts(const LsfConfig& config);

// The path of the snapshot's host list, whose version changes only when a host does.
std::string get_lsf_host_snapshot_path(const Config& config);

// These return no hosts or queues if lsf.discover is false, or if the snapshot is missing or corrupt.
std::vector<NodeType> load_lsf_host_snapshot(const Config& config);
lsf::QueueSnapshot load_lsf_queue_snapshot(const Config& config);

// Whether `snapshot` is at most max_lsf_snapshot_age old.
bool is_snapshot_current(const lsf::QueueSnapshot& snapshot);

// Throws Error if `lshosts` or `bhosts` fails or exceeds `timeout`. If `bqueues` does, that is added to `warnings`, and
// the stored queues keep their limits but may use every host.
lsf::ClusterSnapshot fetch_lsf_snapshot(const Config& config, Seconds timeout, std::vector<std::string>& warnings);

// Replaces the stored snapshot if lsf.discover is true and it is over a minute old. Returns true if it did.
bool refresh_lsf_snapshot(const Config& config, std::vector<std::string>& warnings);

}  // namespace snugjob
