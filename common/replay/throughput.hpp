// Estimates by simulation what a replay's allocations do to throughput, queue wait and run times.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "replay/queue_simulation.hpp"
#include "replay/replay.hpp"

namespace snugjob {

// A partition with fewer jobs is not simulated.
inline constexpr std::size_t min_jobs_for_simulation = 100;

// Queue wait is simulated with the recorded submit times, scaled so that the original requests arrive at this fraction
// of the throughput that they reach on full nodes.
inline constexpr double simulated_load = 0.9;

struct ThroughputEstimate {
  // The time that the jobs take on full nodes, in seconds multiplied by the nodes' CPUs.
  double requested_core_seconds = 0;
  double lowered_core_seconds = 0;
  RunTotals saturated;  // with the replay's allocations, on full nodes
  RunTotals requested_at_load;
  RunTotals lowered_at_load;

  [[nodiscard]] double get_throughput_ratio() const { return requested_core_seconds / lowered_core_seconds; }
};

struct PartitionEstimate : ThroughputEstimate {
  std::string name;  // empty for jobs whose partition is unknown
  std::vector<Resources> nodes;
  bool has_default_nodes = false;
  Resources requested_utilization;  // QueueResult::utilization on full nodes
  Resources lowered_utilization;
};

struct ClusterEstimate : ThroughputEstimate {
  std::vector<PartitionEstimate> partitions;  // the busiest first; empty if nothing was simulated
  double covered_fraction = 0;                // of the requested core-hours, by jobs that the simulation represents
};

struct BindingResource {
  std::string_view name;  // "cpus", "memory" or "gpus"
  double reserved_fraction = 0;
};

// The resource of which the largest fraction is reserved, and which therefore keeps more jobs from starting.
BindingResource find_binding_resource(const Resources& utilization);

// Simulates each of the busiest partitions on a sample of its nodes and jobs, so the cost does not grow with `jobs`.
// `allocations` has one element per job.
ClusterEstimate estimate_throughput(const JobList& jobs, const std::vector<Allocation>& allocations,
                                    const Catalog& catalog);

}  // namespace snugjob
