// The state that the hooks read. Background threads build each part and swap it in.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <ctime>
#include <memory>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <unordered_map>

#include "core/decision/lending_evidence.hpp"
#include "core/decision/policy.hpp"
#include "core/fit/site_policy.hpp"
#include "core/job/catalog.hpp"
#include "decision_log/log_files.hpp"
#include "job_submit/controller_client.hpp"
#include "job_submit/decision_queue.hpp"
#include "job_submit/log_queue.hpp"
#include "model/memory_reader.hpp"
#include "state/state_directory.hpp"

namespace snugjob::plugin {

// The paths that the TelemetryWriter writes to.
struct OutputPaths {
  explicit OutputPaths(const Config& config = {}) : metrics_directory(get_metrics_directory(config)) {
    if (config.monitoring.decision_log_enabled)
      spool_file = StateDirectory(config.state_dir).get_controller_spool_path();
  }

  std::string metrics_directory;
  std::optional<std::string> spool_file;
};

struct Settings {
  Policy policy;
  std::unique_ptr<Catalog> configured_catalog;               // if set, overrides ClusterSnapshot::catalog
  std::unordered_map<uid_t, std::string> policy_user_names;  // the users in the policy's filters
  bool is_enabled = true;
  std::uint64_t version = 0;
  OutputPaths output_paths;
};

struct ClusterSnapshot {
  Catalog catalog;
  // When slurmctld was last queried; 0 if `catalog` is from slurm.conf alone.
  time_t partition_fetch_time = 0;
  time_t node_fetch_time = 0;
  LendingEvidence lending_evidence;
  bool has_controller_epilog = false;  // Jobstats stores the statistics that Job Defense Shield reads from one
};

struct SharedState {
  // The old value is freed on the calling thread, after the lock is released.
  template <typename Part>
  void replace(std::unique_ptr<const Part>& part, std::unique_ptr<const Part> replacement) {
    const std::unique_lock lock(mutex);
    part.swap(replacement);
    if (settings && settings->configured_catalog)
      inherit_cluster_policy(*settings->configured_catalog, cluster->catalog);
  }

  std::shared_mutex mutex;
  std::unique_ptr<const Settings> settings;  // null until a valid configuration has been loaded
  std::unique_ptr<const ClusterSnapshot> cluster = std::make_unique<ClusterSnapshot>();

  std::atomic<time_t> guard_withdrawal_time = 0;  // when a guard last reported that it can no longer lend

  MemoryModelReader model;  // these three have their own locks
  LogQueue log_queue;
  DecisionQueue decision_queue;
};

}  // namespace snugjob::plugin
