// Decides whether a rejection rests on a view of the cluster that is known to be current.
#pragma once

#include "job_submit/shared_state.hpp"

namespace snugjob::plugin {

// The fit of `job` must be `never`, and the caller must hold state.mutex. Only a hook may call this.
bool is_rejection_current(const Job& job, uid_t uid, const SharedState& state);

// False if a partition may have gained a node since the snapshot, or a guard has withdrawn. Other changes to the nodes
// cannot be told from the starts and ends of jobs, so ClusterWatcher fetches those as soon as its budget allows.
bool is_lending_evidence_current(const SharedState& state);

}  // namespace snugjob::plugin
