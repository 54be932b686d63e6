#include "report/summary_builder.hpp"

#include <algorithm>
#include <tuple>

#include "base/strings.hpp"
#include "report/recommendations.hpp"

namespace snugjob {
namespace {

constexpr std::size_t max_listed_classes = 15;

// Jobs that ended up to this long before the period train the predictor and bound the recommendations.
constexpr Seconds warm_up_period = days(30);

// The high bits of FNV-1a hardly depend on the last bytes, and sampling compares the high bits. A suffix mixes them.
std::uint64_t compute_class_hash(const CountedJob& counted_job) {
  const std::uint64_t user_hash = hash_fnv1a("\n", hash_fnv1a(counted_job.job.identity.user));
  return hash_fnv1a("\nclass hash", hash_fnv1a(counted_job.class_name, user_hash));
}

template <typename Score>
std::vector<ClassUsage> select_top_classes(const std::unordered_map<std::uint64_t, ClassUsage>& classes,
                                           const Score& get_score) {
  std::vector<const ClassUsage*> candidates;
  for (const auto& [hash, entry] : classes) {
    if (get_score(entry) > 0) candidates.push_back(&entry);
  }
  std::ranges::sort(candidates, [&](const ClassUsage* a, const ClassUsage* b) {
    return get_score(*a) != get_score(*b) ? get_score(*a) > get_score(*b)
                                          : std::tie(a->user, a->name) < std::tie(b->user, b->name);
  });
  candidates.erase(candidates.begin() + static_cast<std::ptrdiff_t>(std::min(candidates.size(), max_listed_classes)),
                   candidates.end());
  std::vector<ClassUsage> top_classes;
  top_classes.reserve(candidates.size());
  for (const ClassUsage* entry : candidates) top_classes.push_back(*entry);
  return top_classes;
}

void add_to_class(const CountedJob& counted_job, ClassUsage& entry) {
  const FinishedJob& job = counted_job.job;
  accumulate_job(counted_job, entry.usage);
  const double run_hours = get_run_hours(job);
  entry.jobs_at_limit += job.peak_at_limit ? 1 : 0;
  if (counted_job.memory && !job.killed_by_lowering) {
    entry.node_hours += run_hours * static_cast<double>(get_node_count(job));
    entry.requested_core_hours += run_hours * job.requested_cpus.value_or(Cpus{0}).to_double();
  }
  if (counted_job.cpus) entry.task_hours += run_hours * static_cast<double>(get_task_count(job));
}

}  // namespace

SummaryBuilder::SummaryBuilder(SummarySettings settings)
    : settings_(std::move(settings)),
      summary_{settings_.is_replay, settings_.from, settings_.to,
               TimeAxis::make_for_range(settings_.from, settings_.to)},
      savings_calculator_(settings_.catalog, settings_.node_hour_price) {
  summary_.steps.resize(summary_.axis.step_count);
}

void SummaryBuilder::add_recorded_job(const FinishedJob& job) {
  comparisons_.add_to_timeline(job);
  if (job.end_time >= (settings_.from - warm_up_period).to_double()) add_job(count_recorded_job(job, settings_.replay));
}

void SummaryBuilder::add_replayed_job(const FinishedJob& job, const Allocation& allocation) {
  add_job(count_replayed_job(job, allocation, settings_.replay.policy.classes));
}

void SummaryBuilder::add_job(const CountedJob& counted_job) {
  const FinishedJob& job = counted_job.job;
  const bool is_in_period = job.end_time >= settings_.from.to_double();
  const std::uint64_t class_hash = compute_class_hash(counted_job);
  ClassUsage& entry = get_class_usage(counted_job, class_hash);
  entry.maxima.add_job(job);
  potential_savings_.add_job(counted_job, class_hash, is_in_period);
  if (!is_in_period) return;

  const Savings savings = savings_calculator_.compute_savings(counted_job);
  summary_.savings += savings;
  accumulate_job(counted_job, summary_.total);
  add_to_steps(counted_job);
  add_to_class(counted_job, entry);
  add_to_breakdowns(counted_job, savings);
  data_quality_.add_job(job);
  summary_.measured_job_count += counted_job.memory ? 1 : 0;
  summary_.lowered_job_count += counted_job.lowered ? 1 : 0;
  summary_.jobs_at_limit += job.peak_at_limit ? 1 : 0;
  summary_.unscheduled_memory_job_count += is_memory_scheduled(job, settings_.catalog) ? 0 : 1;
  if (settings_.is_replay) return;

  if (job.reason) ++summary_.jobs_by_reason[*job.reason];
  accumulate_job(counted_job, summary_.groups.at(static_cast<std::size_t>(get_experiment_group(job))));
  comparisons_.add_to_experiment(job, class_hash);
}

UsageSummary SummaryBuilder::finish() && {
  summary_.wasteful_classes =
      select_top_classes(classes_, [](const ClassUsage& entry) { return entry.usage.get_unused_gib_hours(); });
  for (ClassUsage& entry : summary_.wasteful_classes) entry.flags = recommend_flags(entry, settings_.replay.scheduler);
  summary_.classes_at_limit = select_top_classes(classes_, [](const ClassUsage& entry) { return entry.jobs_at_limit; });
  classes_.clear();
  summary_.findings = data_quality_.get_warnings();
  summary_.potential = std::move(potential_savings_).estimate(settings_.replay, settings_.catalog);
  summary_.before_and_after = comparisons_.compare_periods(settings_.from, settings_.to, settings_.change_time);
  summary_.control_and_treated = comparisons_.compare_groups(settings_.to - settings_.from);
  summary_.has_default_nodes = list_node_groups(settings_.catalog, settings_.catalog.all_types_partition).empty();
  return std::move(summary_);
}

void SummaryBuilder::add_to_steps(const CountedJob& counted_job) {
  const TimeAxis& axis = summary_.axis;
  const FinishedJob& job = counted_job.job;
  const std::size_t last_index = axis.get_step_index(job.end_time);
  accumulate_outcome(counted_job, summary_.steps.at(last_index));
  for (std::size_t index = axis.get_step_index(job.start_time); index <= last_index && job.end_time > job.start_time;
       ++index) {
    const double overlap = std::min(job.end_time, axis.get_step_start(index + 1).to_double()) -
                           std::max(job.start_time, axis.get_step_start(index).to_double());
    accumulate_resource_hours(counted_job, std::max(overlap, 0.0) / (job.end_time - job.start_time),
                              summary_.steps[index]);
  }
}

void SummaryBuilder::add_to_breakdowns(const CountedJob& counted_job, const Savings& savings) {
  for (std::size_t index = 0; index < dimensions.size(); ++index) {
    GroupUsage& group = summary_.breakdowns.at(index)[dimensions.at(index).get_value(counted_job.job)];
    accumulate_job(counted_job, group.usage);
    group.savings += savings;
    group.wait_minutes += get_wait_minutes(counted_job.job);
  }
}

// Linear probing keeps classes with equal hashes apart.
ClassUsage& SummaryBuilder::get_class_usage(const CountedJob& counted_job, std::uint64_t class_hash) {
  const std::string& user = counted_job.job.identity.user;
  for (;; ++class_hash) {
    const auto [found, is_new] = classes_.try_emplace(class_hash);
    if (is_new) found->second = {user, counted_job.class_name};
    if (found->second.user == user && found->second.name == counted_job.class_name) return found->second;
  }
}

}  // namespace snugjob
