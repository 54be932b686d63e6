// Suspends lowering for failing classes, and in partitions that have a node without a working guard, or that exceed
// sync.kill_budget.
#pragma once

#include "history/store.hpp"
#include "scheduler/client.hpp"
#include "state/suspensions.hpp"

namespace snugjob {

// Updates suspensions.json and returns a warning for each active suspension. Checks the kill budget only if
// `has_new_kills`, or if a read error postponed that check.
std::vector<std::string> update_suspensions(const std::vector<ListedJob>& queue, History& history, bool has_new_kills,
                                            const Config& config, Seconds now);

// Clears all suspensions. Events before `now` cannot trigger a new one.
void resume_lowering(History& history, const Config& config, Seconds now);

}  // namespace snugjob
