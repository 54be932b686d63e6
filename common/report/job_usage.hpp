// One job's contribution to a report, and the totals of several jobs.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>

#include "replay/node_model.hpp"
#include "replay/resource_hours.hpp"

namespace snugjob {

struct Usage {
  std::int64_t job_count = 0;
  std::int64_t killed_by_lowering_count = 0;  // out of memory below their original request
  std::int64_t out_of_memory_count = 0;       // hit their own memory limit
  ResourceHours memory;
  ResourceHours cpus;

  [[nodiscard]] double get_unused_gib_hours() const { return memory.requested - memory.used; }
  [[nodiscard]] double get_idle_core_hours() const { return cpus.requested - cpus.used; }
};

// All are net of killed attempts, and count memory only where it is a scheduled resource.
struct Savings {
  double gib_hours = 0;
  double node_hours = 0;
  std::optional<double> cost;  // of those node-hours whose price is known; unset if none is

  Savings& operator+=(const Savings& other);
};

struct CountedJob {
  const FinishedJob& job;
  std::string class_name;
  std::optional<ResourceHours> memory;
  std::optional<ResourceHours> cpus;
  bool lowered = false;  // memory
  bool has_lowered_cpus = false;
  bool killed = false;
  std::optional<Exclusion> exclusion;  // unset if its memory was lowered
};

// Counts the job with the allocation that it had. Its reason is that of settings.policy unless one was recorded.
CountedJob count_recorded_job(const FinishedJob& job, const ReplaySettings& settings);

CountedJob count_replayed_job(const FinishedJob& job, const Allocation& allocation, const ClassRules& classes);

void accumulate_outcome(const CountedJob& counted_job, Usage& usage);
void accumulate_resource_hours(const CountedJob& counted_job, double fraction, Usage& usage);
void accumulate_job(const CountedJob& counted_job, Usage& usage);

// As with Slurm's PriorityFlags=MAX_TRES, a job occupies the largest of its fractions of a node's CPUs, memory and
// GPUs. The node is the mean of those in its partition, or default_node.
class SavingsCalculator {
 public:
  // `node_hour_price` overrides the prices in `catalog`, which must outlive this object.
  SavingsCalculator(const Catalog& catalog, std::optional<double> node_hour_price)
      : catalog_(catalog), node_hour_price_(node_hour_price) {}

  Savings compute_savings(const CountedJob& counted_job);

 private:
  const NodeGroup& get_mean_node(const std::string& partition);

  const Catalog& catalog_;
  std::optional<double> node_hour_price_;
  std::unordered_map<std::string, NodeGroup> mean_nodes_;  // by partition name
};

}  // namespace snugjob
