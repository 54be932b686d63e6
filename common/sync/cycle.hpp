// The sync cycle: import finished jobs, publish the model, and resize pending jobs.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "scheduler/client.hpp"

namespace snugjob {

struct CycleSummary {
  std::int64_t imported_count = 0;
  std::int64_t lowered_count = 0;  // jobs and array tasks
  std::int64_t raised_count = 0;
  bool published = false;
  std::vector<std::string> warnings;
  std::vector<std::string> data_quality_warnings;  // about the jobs imported in this cycle
};

CycleSummary run_sync_cycle(const Config& config, SchedulerClient& scheduler);

struct SyncLoopCallbacks {
  std::function<Config()> read_config;  // before each cycle; if it throws, the previous configuration stays in use
  std::function<void(const CycleSummary&)> on_change;  // after a cycle that imported or resized a job
  std::function<void(const std::string&)> on_warning;  // for each warning or Error that the previous cycle did not have
};

// Runs a cycle every sync.interval_seconds. A cycle is atomic, so a signal may terminate the process at any time.
[[noreturn]] void run_sync_loop(Config config, const SyncLoopCallbacks& callbacks);

}  // namespace snugjob
