#include "report/comparison.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

namespace snugjob {
namespace {

using Activity = ComparisonBuilder::Activity;

constexpr std::int64_t days_per_week = 7;

struct MetricDefinition {
  std::string_view key;
  std::string_view label;
  double Activity::* numerator;
  double Activity::* denominator;
};

constexpr MetricDefinition mean_wait_metric{"mean_wait_minutes", "Mean queue wait, minutes", &Activity::wait_minutes,
                                            &Activity::attempt_count};
constexpr MetricDefinition cpu_efficiency_metric{"used_per_reserved_core_hour", "CPU time per reserved core-hour",
                                                 &Activity::used_core_hours, &Activity::reserved_core_hours};
constexpr auto period_metrics = std::to_array<MetricDefinition>({
    mean_wait_metric,
    {"jobs_per_day", "Jobs finished per day", &Activity::finished_count, &Activity::day_count},
    {"used_core_hours_per_day", "CPU time per day, core-hours", &Activity::used_core_hours, &Activity::day_count},
    cpu_efficiency_metric,
});
constexpr auto group_metrics = std::to_array<MetricDefinition>({
    mean_wait_metric,
    {"jobs_per_class_and_day", "Jobs finished per class and day", &Activity::finished_count, &Activity::day_count},
    cpu_efficiency_metric,
});

std::int64_t to_day(double time) { return std::llround(std::floor(time / days(1).to_double())); }

Activity to_activity(const FinishedJob& job) {
  const bool is_finished = job.outcome != Outcome::requeued && !job.killed_by_lowering;
  const ResourceHours cpus = compute_cpu_hours(job).value_or(ResourceHours{});
  return {.attempt_count = 1,
          .finished_count = is_finished ? 1.0 : 0.0,
          .wait_minutes = get_wait_minutes(job),
          .used_core_hours = is_finished ? cpus.used : 0,
          .reserved_core_hours = cpus.reserved};
}

// Load follows the day of the week, so each day should occur equally often.
std::int64_t round_down_to_weeks(std::int64_t day_count) {
  return day_count < days_per_week ? std::max<std::int64_t>(day_count, 0) : day_count - day_count % days_per_week;
}

std::vector<ComparedMetric> compare_activity(std::span<const MetricDefinition> definitions,
                                             const std::vector<Activity>& baseline,
                                             const std::vector<Activity>& other) {
  std::vector<ComparedMetric> metrics;
  for (const MetricDefinition& definition : definitions) {
    const auto to_batches = std::views::transform([&](const Activity& activity) {
                              return RatioBatch{activity.*definition.numerator, activity.*definition.denominator};
                            }) |
                            std::ranges::to<std::vector>();
    if (const auto difference = compare_ratios(baseline | to_batches, other | to_batches))
      metrics.push_back({definition.key, definition.label, *difference});
  }
  return metrics;
}

}  // namespace

Activity& Activity::operator+=(const Activity& other) {
  for (const auto sum : {&Activity::attempt_count, &Activity::finished_count, &Activity::wait_minutes,
                         &Activity::used_core_hours, &Activity::reserved_core_hours, &Activity::day_count})
    this->*sum += other.*sum;
  return *this;
}

void ComparisonBuilder::add_to_timeline(const FinishedJob& job) {
  by_day_[to_day(job.end_time)] += to_activity(job);
  if (job.granted_memory || job.granted_cpus)
    first_lowering_time_ = std::min(first_lowering_time_.value_or(job.submit_time), job.submit_time);
}

void ComparisonBuilder::add_to_experiment(const FinishedJob& job, std::uint64_t class_hash) {
  const ExperimentGroup group = get_experiment_group(job);
  if (group == ExperimentGroup::outside) return;
  (group == ExperimentGroup::treated ? treated_by_class_ : control_by_class_)[class_hash] += to_activity(job);
}

// A backlog lasts for days, so weeks are more nearly independent than days. They are used if there are four or more.
std::vector<Activity> ComparisonBuilder::make_batches(const DayRange& range) const {
  const std::int64_t days_per_batch = range.day_count >= 4 * days_per_week ? days_per_week : 1;
  std::vector batches(static_cast<std::size_t>(range.day_count / days_per_batch),
                      Activity{.day_count = static_cast<double>(days_per_batch)});
  for (const auto& [day, activity] : by_day_) {
    if (day >= range.first_day && day < range.first_day + range.day_count)
      batches.at(static_cast<std::size_t>((day - range.first_day) / days_per_batch)) += activity;
  }
  return batches;
}

// The day of the change and the first and last days of the history are partial, and belong to neither range.
PeriodComparison ComparisonBuilder::compare_periods(Seconds from, Seconds to,
                                                    std::optional<Seconds> change_time) const {
  const std::optional<double> time = change_time ? change_time->to_double() : first_lowering_time_;
  if (!time || by_day_.empty()) return {};
  const std::int64_t change_day = to_day(*time), from_day = to_day(from.to_double());
  const std::int64_t last_day = std::min(to_day(to.to_double()), by_day_.rbegin()->first);
  const std::int64_t after_count = round_down_to_weeks(last_day - std::max(change_day, from_day) - 1);
  const std::int64_t before_count =
      round_down_to_weeks(std::min(change_day - by_day_.begin()->first, last_day - from_day) - 1);
  PeriodComparison comparison{{change_day - before_count, before_count}, {last_day - after_count, after_count}};
  comparison.metrics =
      compare_activity(period_metrics, make_batches(comparison.before), make_batches(comparison.after));
  return comparison;
}

// Jobs are assigned to the groups by class, so a class is one observation.
std::vector<ComparedMetric> ComparisonBuilder::compare_groups(Seconds duration) const {
  const auto to_batches = std::views::values | std::views::transform([&](Activity activity) {
                            activity.day_count = duration.to_double() / days(1).to_double();
                            return activity;
                          }) |
                          std::ranges::to<std::vector>();
  return compare_activity(group_metrics, control_by_class_ | to_batches, treated_by_class_ | to_batches);
}

}  // namespace snugjob
