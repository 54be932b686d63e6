// Matches decision log entries to jobs by owner, name, submit time and memory request.
//
// A job has no id yet at decision time, and a job that is only observed has no stamp.
#pragma once

#include <vector>

#include "decision_log/entry.hpp"
#include "scheduler/client.hpp"
#include "state/counters.hpp"

namespace snugjob {

// Returns the matching job, or null, for each of `decisions`, which must be in chronological order and belong to the
// owner of `jobs`. Skips jobs at or before `last_matched`, and advances it to the latest job matched. A decision that
// already has a job_id is not matched again.
std::vector<const ListedJob*> match_decisions_to_jobs(const std::vector<DecisionLogEntry>& decisions,
                                                      const std::vector<const ListedJob*>& jobs,
                                                      SubmitOrder& last_matched);

}  // namespace snugjob
