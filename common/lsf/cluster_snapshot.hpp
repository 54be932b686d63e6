// The hosts, queues and application profiles that LSF's commands reported at one time.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/job/node_type.hpp"
#include "lsf/queue_list.hpp"

namespace snugjob::lsf {

struct QueueSnapshot {
  Seconds created_at;  // since the epoch; 0 if there is no snapshot
  std::vector<Queue> queues;
  std::vector<Queue> profiles;
  bool can_modify_running_jobs = false;  // LSB_MOD_ALL_JOBS
};

// Returns the queues in `names`, or the default queues if `names` is empty. Omits names that are not in `snapshot`.
std::vector<const Queue*> find_queues(const QueueSnapshot& snapshot, const std::vector<std::string>& names);

// Returns null if there is no such application profile.
const Queue* find_profile(const QueueSnapshot& snapshot, std::string_view name);

struct ClusterSnapshot {
  std::vector<NodeType> hosts;
  QueueSnapshot queues;
};

// Omits Queue::hosts, which assign_queues() records in the node types.
std::string format_queue_snapshot(const QueueSnapshot& snapshot);

// Returns nullopt if `text` is corrupt.
std::optional<QueueSnapshot> parse_queue_snapshot(std::string_view text);

// Gives each of `down_hosts`, and each host of unknown size, the type that it has in `previous_types`.
std::vector<NodeType> restore_down_hosts(std::vector<NodeType> types, const std::vector<std::string>& down_hosts,
                                         const std::vector<NodeType>& previous_types);

// Splits `types` so that the hosts of each belong to the same queues, and records those queues in it. A queue with a
// name that is neither a host nor a group of hosts, such as "all" or a compute unit, is recorded in no type.
std::vector<NodeType> assign_queues(const std::vector<NodeType>& types, const std::vector<Queue>& queues,
                                    const HostGroups& groups);

// Returns the indices of the types that a job in `queue_name` may use: those in which assign_queues() recorded it, and
// those that assign_queues() has not seen. Returns all indices if the queue is recorded in no type.
std::vector<std::size_t> find_queue_types(std::string_view queue_name, const std::vector<NodeType>& types);

}  // namespace snugjob::lsf
