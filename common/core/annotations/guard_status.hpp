// The guard's status: a token in a node's Comment, by which the node shows that it can lend before it is given a job.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/units.hpp"

namespace snugjob {

struct GuardStatus {
  // The node's SlurmdStartTime when the guard wrote this. A slurmd that started at another time may have no guard.
  Seconds slurmd_start_time;
  bool is_required = false;  // plugstack.conf says `required`, so the node runs no job without the guard
  std::string obstacle;      // why the node cannot lend, such as "VSizeFactor"; empty if it can

  bool operator==(const GuardStatus&) const = default;
};

// A guard that can no longer lend submits a trial job of this name, as root. The hook sees that at once, whereas it may
// poll the nodes only every 30 seconds.
inline constexpr std::string_view withdrawal_job_name = "snugjob-guard:withdrawn";

// Returns nullopt if `field` has no status, a corrupt one, or one with another format version.
std::optional<GuardStatus> find_guard_status(std::string_view field);

// Returns `field` with `status` added or replacing the existing one. Other text is preserved.
std::string set_guard_status(std::string_view field, const GuardStatus& status);

}  // namespace snugjob
