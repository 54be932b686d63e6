#include "core/predict/cpu_estimator.hpp"

#include <algorithm>
#include <cmath>

#include "core/predict/predictor.hpp"

namespace snugjob {
namespace {

constexpr int max_cpu_run_count = 14;

// A run longer than this multiple of the job's time limit is a different workload, and is ignored. A run just over the
// limit was terminated by it.
constexpr float time_limit_tolerance = 1.15F;

// The runs must together have lasted this long. A short test run says nothing about a job that may run for days.
constexpr double min_evidence_seconds = 30;
constexpr double min_evidence_time_limit_fraction = 0.01;

double compute_cpus_for_slowdown(double mean_cpus, double max_parallelism, double max_slowdown) {
  return mean_cpus > 0 ? mean_cpus / (max_slowdown + mean_cpus / std::max(max_parallelism, mean_cpus)) : 0;
}

}  // namespace

void predict_cpu_usage(const PredictionContext& context, const PredictionQuery& query, Prediction& prediction) {
  const double requested_cpus = query.requested_cpus.to_double();
  const double time_limit_seconds = query.time_limit.value_or(Seconds{unbounded}).to_double();
  int run_count = 0;
  std::int64_t successful_run_count = 0;
  double total_seconds = 0;
  double cpu_seconds = 0;
  double max_parallelism = 0;
  double min_cpus = 1;
  const auto& seconds_by_code = LogQuantized8::get_amounts();
  const auto runs = context.class_stats.get_runs();
  for (auto run = runs.rbegin(); run != runs.rend() && run_count < max_cpu_run_count; ++run) {
    if (run->requested_cpus != context.requested_cpus || run->mean_cpu == 0) continue;
    const double mean_cpus = requested_cpus * (run->mean_cpu - 1) / Run::mean_cpu_steps;
    ++run_count;
    min_cpus = std::max(min_cpus, mean_cpus);
    const double seconds = seconds_by_code[run->seconds.code];
    if (seconds > time_limit_tolerance * time_limit_seconds) continue;
    const double peak_cpus = requested_cpus * run->peak_cpu / Run::peak_cpu_steps;
    successful_run_count += run->outcome == RunOutcome::succeeded ? 1 : 0;
    total_seconds += seconds;
    cpu_seconds += mean_cpus * seconds;
    max_parallelism = std::max(max_parallelism, peak_cpus);
    if (run->outcome == RunOutcome::failed) continue;
    min_cpus = std::max(
        min_cpus, compute_cpus_for_slowdown(mean_cpus, peak_cpus, std::max(0.0, time_limit_seconds / seconds - 1)));
  }
  if (successful_run_count < get_min_run_count(context.user_stats)) return;
  const double finite_limit_seconds =
      query.time_limit < Seconds{unbounded} ? query.time_limit.value_or(Seconds{0}).to_double() : 0;
  if (total_seconds < std::max(min_evidence_seconds, min_evidence_time_limit_fraction * finite_limit_seconds)) return;
  prediction.mean_cpus = cpu_seconds / total_seconds;
  prediction.peak_cpus = max_parallelism;
  prediction.min_cpus = Cpus{std::llround(std::ceil(min_cpus))};
}

std::optional<Cpus> compute_required_cpus(const Prediction& prediction, Cpus requested_cpus, double max_slowdown) {
  if (!prediction.mean_cpus) return {};
  const double required_cpus = compute_cpus_for_slowdown(
      *prediction.mean_cpus, prediction.peak_cpus.value_or(requested_cpus.to_double()), max_slowdown);
  return std::min(std::max(Cpus{std::llround(std::ceil(required_cpus))}, prediction.min_cpus), requested_cpus);
}

}  // namespace snugjob
