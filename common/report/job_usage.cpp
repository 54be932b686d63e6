#include "report/job_usage.hpp"

#include <algorithm>

namespace snugjob {
namespace {

NodeGroup compute_mean_node(const std::vector<NodeGroup>& groups) {
  if (groups.empty()) return {default_node};
  NodeGroup total{.node_count = 0};
  double total_price = 0;
  for (const NodeGroup& group : groups) {
    total.size += group.size * group.node_count;
    total.node_count += group.node_count;
    total_price += group.price.value_or(0) * group.node_count;
  }
  const bool is_priced = std::ranges::all_of(groups, [](const NodeGroup& group) { return group.price.has_value(); });
  return {total.size * (1 / total.node_count), 1,
          is_priced ? std::optional(total_price / total.node_count) : std::nullopt};
}

}  // namespace

Savings& Savings::operator+=(const Savings& other) {
  gib_hours += other.gib_hours;
  node_hours += other.node_hours;
  if (other.cost) cost = cost.value_or(0) + *other.cost;
  return *this;
}

CountedJob count_recorded_job(const FinishedJob& job, const ReplaySettings& settings) {
  const Job submitted = to_submitted_job(job, settings.scheduler);
  Decision decision = decide_job(submitted, settings.policy, select_catalog(job, settings), nullptr);
  std::optional<Exclusion> exclusion = find_exclusion(submitted, decision, settings.policy);
  const bool is_observing = settings.policy.memory.mode == Mode::observe;
  if (is_observing && exclusion == Exclusion{Reason::no_model}) exclusion = Exclusion{Reason::observed};
  if (job.reason && (job.reason != Reason::unprotected || !exclusion || exclusion->reason != Reason::unprotected))
    exclusion = Exclusion{*job.reason};
  const bool lowered = job.granted_memory || job.killed_by_lowering;
  if (lowered || job.reason == Reason::lowered) exclusion.reset();
  return {.job = job,
          .class_name = std::move(decision.job_class.name),
          .memory = compute_memory_hours(job),
          .cpus = compute_cpu_hours(job),
          .lowered = lowered,
          .has_lowered_cpus = job.granted_cpus.has_value(),
          .killed = job.killed_by_lowering,
          .exclusion = exclusion};
}

CountedJob count_replayed_job(const FinishedJob& job, const Allocation& allocation, const ClassRules& classes) {
  const auto memory = compute_memory_hours(job, allocation);
  return {.job = job,
          .class_name = classify_job(job.identity, classes).name,
          .memory = memory,
          .cpus = compute_cpu_hours(job, allocation),
          .lowered = memory && allocation.memory < job.requested_memory,
          .has_lowered_cpus = allocation.cpus < job.requested_cpus,
          .killed = is_killed(job, allocation),
          .exclusion = allocation.exclusion};
}

void accumulate_outcome(const CountedJob& counted_job, Usage& usage) {
  ++usage.job_count;
  if (counted_job.killed) ++usage.killed_by_lowering_count;
  if (!counted_job.killed && counted_job.job.outcome == Outcome::out_of_memory) ++usage.out_of_memory_count;
}

void accumulate_resource_hours(const CountedJob& counted_job, double fraction, Usage& usage) {
  const auto scale_hours = [&](const ResourceHours& total) {
    return ResourceHours{total.requested * fraction, total.reserved * fraction, total.used * fraction};
  };
  if (counted_job.memory) usage.memory += scale_hours(*counted_job.memory);
  if (counted_job.cpus) usage.cpus += scale_hours(*counted_job.cpus);
}

void accumulate_job(const CountedJob& counted_job, Usage& usage) {
  accumulate_outcome(counted_job, usage);
  accumulate_resource_hours(counted_job, 1, usage);
}

const NodeGroup& SavingsCalculator::get_mean_node(const std::string& partition) {
  const auto [entry, is_new] = mean_nodes_.try_emplace(partition);
  if (is_new) entry->second = compute_mean_node(list_node_groups(catalog_, find_partition_or_all(catalog_, partition)));
  return entry->second;
}

Savings SavingsCalculator::compute_savings(const CountedJob& counted_job) {
  const FinishedJob& job = counted_job.job;
  const double mib_per_gib = gibibytes(1).to_double();
  Resources requested = get_requested_resources(job) * get_run_hours(job);
  Resources reserved = requested;
  if (counted_job.cpus) reserved.cpus = counted_job.cpus->reserved;
  if (counted_job.memory) reserved.mib = counted_job.memory->reserved * mib_per_gib;
  // A recorded kill is all overhead, and its rerun is another job. A replayed job includes both of its attempts.
  if (counted_job.killed && job.killed_by_lowering) {
    requested = {};
  } else if (counted_job.killed) {
    reserved += {.cpus = requested.cpus, .gpus = requested.gpus};
  }
  if (!is_memory_scheduled(job, catalog_)) requested.mib = reserved.mib = 0;

  const NodeGroup& node = get_mean_node(job.partition);
  const auto to_node_hours = [&](const Resources& resource_hours) {
    const Resources fractions = resource_hours.to_fractions_of(node.size);
    return std::max({fractions.cpus, fractions.mib, fractions.gpus});
  };
  const double node_hours = to_node_hours(requested) - to_node_hours(reserved);
  return {
      counted_job.memory ? compute_saved_gib_hours(job, *counted_job.memory, catalog_) : 0, node_hours,
      (node_hour_price_ ? node_hour_price_ : node.price).transform([&](double price) { return price * node_hours; })};
}

}  // namespace snugjob
