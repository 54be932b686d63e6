// Scales a trace to the node of two_core_node.hpp, and estimates its throughput there as `snugjob replay` does.
#pragma once

#include <cmath>

#include "formats/csv.hpp"
#include "replay/throughput.hpp"
#include "two_core_node.hpp"

namespace snugjob::testing {

// The node stands for one with 4 GiB for each core.
inline constexpr double memory_scale = 4;
inline constexpr MiB scaled_memory_floor{32};
inline constexpr MiB process_overhead{8};  // what a job uses besides the memory that it allocates
inline constexpr double scaled_run_seconds = 2;

struct ScaledWorkload {
  JobList history;  // the first half of the trace
  JobList jobs;     // a sample of the second half
};

// Divides the job's CPUs and memory by the smallest factor with which it requests at most both cores and three quarters
// of the memory, and returns that factor. A scaled job keeps at least one CPU busy.
inline double scale_to_node(FinishedJob& job) {
  const Resources requested = get_requested_resources(job);
  const double factor = std::max({1.0, requested.cpus / bench_node_cpus.to_double(),
                                  requested.mib / memory_scale / (0.75 * bench_node_memory.to_double())});
  const double cpus = std::ceil(requested.cpus / factor);
  job.requested_cpus = Cpus{std::llround(cpus)};
  job.mean_cpus = std::clamp(job.mean_cpus.value_or(requested.cpus) / factor, 1.0, cpus);
  job.requested_memory = round_up_mib(requested.mib / factor / memory_scale) + process_overhead * 2;
  job.peak_memory = round_up_mib(job.peak_memory.value().to_double() / factor / memory_scale) + process_overhead;
  job.requested_time.reset();
  job.identity = {.user = "alice", .name = job.identity.name};
  job.partition = "main";
  return factor;
}

// All sampled jobs run equally long, so each is chosen in proportion to its size times its recorded run time.
inline ScaledWorkload make_scaled_workload(const std::string& trace_path, std::size_t job_count) {
  std::vector<std::string> skipped_lines;
  JobList jobs = read_job_list(trace_path, skipped_lines);
  std::erase_if(jobs, [](const FinishedJob& job) {
    return job.outcome != Outcome::completed || !job.peak_memory || job.peak_memory > job.requested_memory;
  });
  if (jobs.size() < 2 * job_count) throw InputError(trace_path, "too few jobs completed with a known peak");

  ScaledWorkload workload;
  const std::size_t history_count = jobs.size() / 2;
  std::vector<double> cumulative_work;
  double total_work = 0;
  double history_end_time = 0;
  for (FinishedJob& job : jobs) {
    const double work = scale_to_node(job) * (job.end_time - job.start_time);
    if (workload.history.size() < history_count) {
      history_end_time = std::max(history_end_time, workload.history.emplace_back(job).end_time);
    } else {
      cumulative_work.push_back(total_work += work);
    }
  }
  for (std::size_t index = 0; index < job_count; ++index) {
    const double work = total_work * (static_cast<double>(index) + 0.5) / static_cast<double>(job_count);
    const auto offset = std::ranges::lower_bound(cumulative_work, work) - cumulative_work.begin();
    FinishedJob& job = workload.jobs.emplace_back(jobs.at(history_count + static_cast<std::size_t>(offset)));
    job.submit_time = job.start_time = history_end_time + hours(1).to_double();
    job.end_time = job.start_time + scaled_run_seconds;
    job.requested_time = minutes(1);
  }
  return workload;
}

inline std::string format_trace(const JobList& jobs) {
  std::string trace = "job_id,submit_s,start_s,end_s,user,name,req_cpus,req_mem_mib,used_cpus,peak_mem_mib,state\n";
  for (const FinishedJob& job : jobs) {
    trace += format_csv_row({job.id, std::to_string(job.submit_time), std::to_string(job.start_time),
                             std::to_string(job.end_time), job.identity.user, job.identity.name,
                             std::to_string(job.requested_cpus.value().value),
                             std::to_string(job.requested_memory.value().value), std::to_string(job.mean_cpus.value()),
                             std::to_string(job.peak_memory.value().value), "completed"});
  }
  return trace;
}

inline ClusterEstimate estimate_scaled_throughput(const ScaledWorkload& workload) {
  const Catalog catalog({{.name = "node1", .count = 1, .cpus = bench_node_cpus, .memory = bench_node_memory}},
                        {{.name = "main", .type_indices = {0}, .is_default = true}});
  ReplaySettings settings{.policy = make_replay_policy({}, LimitMode::lend), .catalog = &catalog};
  settings.policy.memory.floor = scaled_memory_floor;
  JobList all_jobs = workload.history;
  all_jobs.append_range(workload.jobs);
  const std::vector<Allocation> all_allocations = replay_jobs(all_jobs, settings);

  JobList jobs;
  std::vector<Allocation> allocations;
  while (jobs.size() < min_jobs_for_simulation) {
    jobs.append_range(workload.jobs);
    allocations.append_range(std::span(all_allocations).last(workload.jobs.size()));
  }
  return estimate_throughput(jobs, allocations, catalog);
}

}  // namespace snugjob::testing
