#include "accounting/sacct/job_usage.hpp"

#include <algorithm>

#include "accounting/apply_annotations.hpp"

namespace snugjob {
namespace {

// Slurm takes the first sample when a task starts, so it shows a few MiB regardless of the task's later usage.
constexpr double max_first_sample_mib = 16;

// With jobacct_gather/cgroup, MaxRSS includes page cache, which grows to this fraction of the limit.
constexpr double at_limit_fraction = 0.97;

double estimate_max_node_mib(const SacctStep& step) {
  const double upper_bound_mib = step.max_task_mib * static_cast<double>(ceil_divide(step.task_count, step.node_count));
  return step.total_task_mib > step.max_task_mib ? std::min(upper_bound_mib, step.total_task_mib) : upper_bound_mib;
}

// Returns the maximum over time of the sum of get_amount() over the concurrent steps.
double compute_max_concurrent(const std::vector<SacctStep>& steps, double (*get_amount)(const SacctStep&)) {
  double baseline = 0;
  std::vector<std::pair<double, double>> deltas;
  for (const SacctStep& step : steps) {
    const double amount = get_amount(step);
    if (step.spans_job) {
      baseline += amount;
      continue;
    }
    deltas.emplace_back(step.start, amount);
    deltas.emplace_back(std::max(step.end, step.start + 0.5), -amount);
  }
  std::ranges::sort(deltas);
  double current = 0;
  double maximum = 0;
  for (const auto& delta : deltas) maximum = std::max(maximum, current += delta.second);
  return baseline + maximum;
}

// Steps that start and end in the same second may have run one after another, so their tasks are not added up.
std::int64_t compute_task_count(const std::vector<SacctStep>& steps) {
  double task_count = compute_max_concurrent(steps, [](const SacctStep& step) {
    return step.spans_job || step.end <= step.start ? 0 : static_cast<double>(step.task_count);
  });
  for (const SacctStep& step : steps)
    task_count = std::max(task_count, step.spans_job ? 1 : static_cast<double>(step.task_count));
  return static_cast<std::int64_t>(std::clamp<double>(task_count, 1, unbounded));
}

void add_sacct_usage(SacctRecord& record, Seconds sampling_interval) {
  FinishedJob& job = record.job;
  const double run_seconds = record.run_seconds > 0 ? record.run_seconds : job.end_time - job.start_time;
  if (record.cpu_seconds > 0 && run_seconds > 0) job.mean_cpus = record.cpu_seconds / run_seconds;

  // MaxRSS is the peak of one task.
  if (!std::ranges::all_of(record.steps, &SacctStep::is_task_count_known)) return;

  const auto is_short_step = [&](const SacctStep& step) {
    return step.end - step.start < sampling_interval.to_double();
  };
  const double peak_mib = compute_max_concurrent(record.steps, estimate_max_node_mib);
  if (peak_mib == 0 || (peak_mib < max_first_sample_mib && std::ranges::any_of(record.steps, is_short_step))) return;
  job.peak_memory = round_up_mib(peak_mib) * job.node_count;
  const auto limit = record.allocated_memory ? record.allocated_memory : job.requested_memory;
  job.peak_at_limit = limit && job.peak_memory->to_double() >= at_limit_fraction * limit->to_double();
}

// slurmdbd receives a record in parts. A step's usage arrives when the step ends, possibly after the job's end. A short
// job's end can arrive before its start, which leaves a placeholder for some seconds: name "allocation", user root, no
// partition.
bool is_complete(const SacctRecord& record) {
  const FinishedJob& job = record.job;
  const bool is_placeholder = job.identity.name == "allocation" && job.identity.user == "root" && job.partition.empty();
  return job.end_time > 0 && !is_placeholder && std::ranges::all_of(record.steps, &SacctStep::finished);
}

}  // namespace

void add_sluid(FinishedJob& job, std::string_view sluid) {
  if (sluid.empty() || job.raw_id.ends_with(sluid)) return;
  if (job.raw_id.empty()) job.raw_id = job.id;
  job.raw_id.append(" ").append(sluid);
}

void accept_sacct_record(SacctRecord& record, JobSink& sink) {
  FinishedJob& job = record.job;
  if (!record.outcome || !is_complete(record)) return sink.skip(skip_reason::unfinished, record.line);
  if (job.start_time == 0) return sink.skip(skip_reason::never_started, record.line);
  if (job.submit_time == 0) job.submit_time = job.start_time;

  // If only an srun step is OOM-killed, the job's own state does not show it.
  job.outcome = std::ranges::any_of(record.steps, &SacctStep::out_of_memory) ? Outcome::out_of_memory : *record.outcome;
  // Before Slurm 26.05, raising a requeued job's memory also rewrites the request of the failed attempt.
  if (record.allocated_memory && (!job.requested_memory || *record.allocated_memory < *job.requested_memory)) {
    job.requested_memory = record.allocated_memory;
  }
  job.task_count = compute_task_count(record.steps);
  add_sacct_usage(record, sink.sampling_interval);
  accept_annotated_job(job, parse_annotations(record.admin_comment), sink, record.line);
}

}  // namespace snugjob
