// Reports the jobs that the guard has paused, or whose start it has delayed.
#pragma once

#include "scheduler/client.hpp"

namespace snugjob {

// Returns a warning for each running job whose wait for memory has outlasted the guard's max_pause.
std::vector<std::string> list_overdue_pauses(const std::vector<ListedJob>& queue);

// Adds the jobs that finished since the last call to the counters, and atomically replaces snugjob-pauses.prom in the
// metrics directory.
void write_pause_metrics(const std::vector<ListedJob>& queue, const Config& config);

}  // namespace snugjob
