#include "replay/resource_hours.hpp"

#include <algorithm>

namespace snugjob {
namespace {

ResourceHours make_resource_hours(const FinishedJob& job, double unit, double requested, double reserved, double used) {
  const double scale = get_run_hours(job) / unit;
  return {requested * scale, reserved * scale, used * scale};
}

ResourceHours make_gib_hours(const FinishedJob& job, MiB requested, MiB reserved, MiB used) {
  return make_resource_hours(job, gibibytes(1).to_double(), requested.to_double(), reserved.to_double(),
                             used.to_double());
}

}  // namespace

ResourceHours& ResourceHours::operator+=(const ResourceHours& other) {
  return *this = {requested + other.requested, reserved + other.reserved, used + other.used};
}

double get_run_hours(const FinishedJob& job) { return (job.end_time - job.start_time) / hours(1).to_double(); }

double get_wait_minutes(const FinishedJob& job) {
  return std::max(0.0, job.start_time - job.submit_time) / minutes(1).to_double();
}

std::optional<double> get_used_cpus(const FinishedJob& job) {
  if (!job.requested_cpus || !job.mean_cpus) return {};
  return std::min(*job.mean_cpus, job.requested_cpus->to_double());
}

std::optional<ResourceHours> compute_memory_hours(const FinishedJob& job) {
  const MiB reserved = job.granted_memory.value_or(job.requested_memory.value_or(MiB{0}));
  // The attempt is pure overhead caused by lowering. Its rerun is accounted as a separate job.
  if (job.killed_by_lowering) return make_gib_hours(job, MiB{0}, reserved, MiB{0});
  return compute_memory_hours(job, {.memory = reserved, .limit_mode = LimitMode::lend});
}

std::optional<ResourceHours> compute_cpu_hours(const FinishedJob& job) {
  return compute_cpu_hours(job, {.cpus = job.granted_cpus.value_or(job.requested_cpus.value_or(Cpus{0}))});
}

std::optional<ResourceHours> compute_memory_hours(const FinishedJob& job, const Allocation& allocation) {
  const auto required_memory = get_required_memory(job);
  if (!required_memory || !job.requested_memory) return {};
  const MiB total_reserved = is_killed(job, allocation) ? allocation.memory + *job.requested_memory
                                                        : std::max(allocation.memory, *required_memory);
  return make_gib_hours(job, *job.requested_memory, total_reserved, *required_memory);
}

std::optional<ResourceHours> compute_cpu_hours(const FinishedJob& job, const Allocation& allocation) {
  const auto used = get_used_cpus(job);
  if (!used || !job.requested_cpus) return {};
  return make_resource_hours(job, 1, job.requested_cpus->to_double(), std::max(allocation.cpus.to_double(), *used),
                             *used);
}

bool is_memory_scheduled(const FinishedJob& job, const Catalog& catalog) {
  const std::vector<Partition>& partitions = catalog.partitions;
  const auto job_partition = std::ranges::find(partitions, job.partition, &Partition::name);
  if (job_partition != partitions.end()) return job_partition->counts_memory;
  return partitions.empty() || std::ranges::any_of(partitions, &Partition::counts_memory);
}

double compute_saved_gib_hours(const FinishedJob& job, const ResourceHours& memory, const Catalog& catalog) {
  return is_memory_scheduled(job, catalog) ? memory.get_saved() : 0;
}

bool is_treated_reason(Reason reason) {
  constexpr std::array treated_reasons{Reason::lowered,     Reason::observed,      Reason::retry,
                                       Reason::unprotected, Reason::not_requested, Reason::no_model,
                                       Reason::no_history,  Reason::no_gain,       Reason::would_not_fit};
  return std::ranges::contains(treated_reasons, reason);
}

ExperimentGroup get_experiment_group(const FinishedJob& job) {
  if (job.reason == Reason::control_group) return ExperimentGroup::control;
  return job.reason && is_treated_reason(*job.reason) ? ExperimentGroup::treated : ExperimentGroup::outside;
}

std::string_view to_string(ExperimentGroup group) {
  if (group == ExperimentGroup::outside) return "outside";
  return group == ExperimentGroup::treated ? "treated" : "control";
}

}  // namespace snugjob
