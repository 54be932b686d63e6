// Applies the lending policy to the claims of a host, for one job. Every job's monitor does this on its own.
#pragma once

#include <chrono>
#include <vector>

#include "state/host_claims.hpp"

namespace snugjob::starter {

// What limits the wait of a job, whatever the other claims say.
enum class WaitLimit {
  none,
  overdue,  // it runs while the host's available memory covers the rest of its claim
  expired,  // it runs
};

struct HostState {
  std::vector<HostClaim> other_claims;
  Bytes available_memory;
  Cpus cpu_count;
};

struct HostDecision {
  lending::RunState state;
  std::chrono::milliseconds interval;  // the longest time until the next decision
};

// own_claim.update_time is the current time.
HostDecision decide_run_state(const HostClaim& own_claim, WaitLimit wait_limit, HostState host);

}  // namespace snugjob::starter
