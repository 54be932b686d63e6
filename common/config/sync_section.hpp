// Parses the "history", "sync" and "prometheus" sections of the configuration.
#pragma once

#include <optional>
#include <string>

#include "base/units.hpp"
#include "core/job/job.hpp"

namespace snugjob {

class JsonNode;
struct Config;

struct HistoryConfig {
  Seconds retention = days(365);
};

struct SyncConfig {
  // Unset: LSF if there is an "lsf" section and no "slurm_conf", else Slurm.
  std::optional<Scheduler> scheduler;
  Seconds interval{10};
  std::int64_t max_resizes = 500;          // per sync cycle
  double kill_budget = 0.02;               // fraction of a partition's lowered jobs that may be killed per day
  std::int64_t tolerated_kill_count = 10;  // per day, regardless of kill_budget
};

// The default queries match the cgroup exporter that Jobstats uses.
struct PrometheusConfig {
  std::string url;  // empty: Prometheus is not used
  // Shared memory cannot be reclaimed, and is not part of the RSS. Older exporters lack its metric.
  std::string memory_query = R"(max_over_time(cgroup_memory_rss_bytes{jobid=~"$JOBS",step="",task=""}[$STEP]) + )"
                             R"(max_over_time(cgroup_memory_shmem_bytes{jobid=~"$JOBS",step="",task=""}[$STEP]) or )"
                             R"(max_over_time(cgroup_memory_rss_bytes{jobid=~"$JOBS",step="",task=""}[$STEP]))";
  std::string cpu_query = R"(rate(cgroup_cpu_total_seconds{jobid=~"$JOBS",step="",task=""}[$STEP]))";
  std::string job_label = "jobid";
  Seconds step{120};
  Seconds timeout{30};
  std::string ca_file;
  std::string token_file;
};

HistoryConfig read_history_config(const JsonNode& section);
SyncConfig read_sync_config(const JsonNode& section);
PrometheusConfig read_prometheus_config(const JsonNode& section, const Config& config);

}  // namespace snugjob
