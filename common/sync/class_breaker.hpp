// Suspends lowering for a user's job class whose lowered jobs fail more often than its unchanged ones.
#pragma once

#include "config/config.hpp"
#include "history/store.hpp"
#include "state/suspensions.hpp"

namespace snugjob {

// Bounds the duration of a cycle on a site that finishes more jobs than this per day.
inline constexpr std::int64_t max_breaker_rows = 20'000;

std::uint64_t hash_user_class(const FinishedJob& job, const Config& config);

// Judges each class that has a failed job after row `last_checked_row`, from the lowered jobs that ended after `since`.
// Adds or removes its suspension, and returns a message that names the user and class for each one added.
std::vector<std::string> check_failing_classes(const History& history, std::int64_t last_checked_row, double since,
                                               const Config& config, std::vector<Suspension>& suspensions);

}  // namespace snugjob
