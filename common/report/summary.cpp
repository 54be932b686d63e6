#include "report/summary.hpp"

#include <algorithm>
#include <cmath>

#include "state/counters.hpp"

namespace snugjob {

TimeAxis TimeAxis::make_for_range(Seconds from, Seconds to, Seconds min_step) {
  constexpr std::int64_t max_step_count = 150;
  constexpr std::array round_steps{Seconds{1}, Seconds{10}, minutes(1), minutes(5), minutes(15), hours(1), hours(3),
                                   hours(6),   hours(12),   days(1),    days(2),    days(4),     days(7)};
  const Seconds required_step = std::max(min_step, Seconds{ceil_divide((to - from).value, max_step_count)});
  const auto* const round_step = std::ranges::lower_bound(round_steps, required_step);
  const Seconds step =
      round_step != round_steps.end() ? *round_step : days(ceil_divide(required_step.value, days(1).value));
  const Seconds start{from.value - from.value % std::min(step, days(1)).value};
  return {start, step, static_cast<std::size_t>((to - start).value / step.value + 1)};
}

std::size_t TimeAxis::get_step_index(double time) const {
  return static_cast<std::size_t>(
      std::clamp((time - start.to_double()) / step.to_double(), 0.0, static_cast<double>(step_count - 1)));
}

void ClassMaxima::add_job(const FinishedJob& job) {
  const double peak_mib = job.peak_memory.value_or(MiB{0}).to_double();
  const double used_cpus = job.cpu_profile.empty() ? job.mean_cpus.value_or(0) : job.cpu_profile.back();
  node_peak = std::max(node_peak, round_up_mib(peak_mib / static_cast<double>(get_node_count(job))));
  peak_per_cpu = std::max(peak_per_cpu, round_up_mib(peak_mib / get_requested_resources(job).cpus));
  used_cpus_per_task = std::max(used_cpus_per_task, used_cpus / static_cast<double>(get_task_count(job)));
  task_count = std::max(task_count, get_task_count(job));
  spans_nodes = spans_nodes || job.node_count > 1;
}

MiB ClassUsage::get_mean_request() const {
  return MiB{node_hours > 0 ? std::llround(usage.memory.requested * gibibytes(1).to_double() / node_hours) : 0};
}

double UsageSummary::sum_potential_gib_hours(bool (*is_included)(const Exclusion&)) const {
  double gib_hours = 0;
  for (const auto& [exclusion, excluded] : potential.exclusions)
    gib_hours += is_included(exclusion) ? excluded.potential_gib_hours : 0;
  return gib_hours;
}

void add_rejections(const std::string& state_dir, Seconds since, UsageSummary& summary) {
  const Counters counters(state_dir);
  summary.daily_axis = TimeAxis::make_for_range(std::max(since, Seconds{0}), summary.to, days(1));
  summary.rejected_counts.assign(summary.daily_axis.step_count, 0);
  summary.accepted_unsatisfiable_counts.assign(summary.daily_axis.step_count, 0);
  for (Seconds day = summary.daily_axis.start; day <= summary.to; day += days(1)) {
    const std::size_t index = summary.daily_axis.get_step_index(day.to_double());
    summary.rejected_counts[index] += std::llround(counters.get_value(CounterKey::for_unsatisfiable(true, day)));
    summary.accepted_unsatisfiable_counts[index] +=
        std::llround(counters.get_value(CounterKey::for_unsatisfiable(false, day)));
  }
}

}  // namespace snugjob
