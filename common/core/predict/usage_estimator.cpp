#include "core/predict/usage_estimator.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <ranges>

namespace snugjob {
namespace {

constexpr std::size_t recent_run_count = 32;

// A run's weight is its duration to the power of duration_exponent, times the factors below.
constexpr float duration_exponent = 0.7F;
constexpr float age_factor = 0.97F;  // for each later run
constexpr float other_request_factor = 0.5F;
constexpr float same_task_factor = 3;
constexpr float input_distance_scale = 1;  // the factor is 1 / (1 + scale * squared log2 ratio of the input sizes)

// Usage is assumed to grow with these powers of the request and of the input size.
constexpr float request_exponent = 0.5F;
constexpr float input_exponent = 0.2F;

// The prior has the weight of one run of this fraction of the job's time limit, within the two bounds.
constexpr double prior_time_limit_fraction = 0.0015;
constexpr double min_prior_seconds = 10;
constexpr double max_prior_seconds = 3600;

// Short runs finish first. Running jobs, whose usage is unknown, therefore add this much of their weight to the prior.
constexpr float running_job_factor = 0.05F;

constexpr float other_class_and_request_factor = 0.2F;
constexpr float shipped_prior_run_count = 1.5F;  // its weight among the user's other jobs
constexpr float min_prior_share = 0.02F;         // below this, the user's other jobs are not read

// Of memory, for a class that the guard has not measured. It is about that of the longer jobs of an nf-core/sarek run.
constexpr float default_mean_to_peak_ratio = 0.69F;

// The relative error is below 0.3%. std::exp2 for each run would take most of the time of a prediction.
float approximate_exp2(float exponent) {
  exponent = std::clamp(exponent, -100.0F, 100.0F);
  const int biased_exponent = static_cast<int>(exponent + 127);
  const float fraction = exponent - static_cast<float>(biased_exponent - 127);
  return std::bit_cast<float>(biased_exponent << 23) * (1 + fraction * (0.66F + 0.34F * fraction));
}

float compute_duration_weight(float seconds_log2) { return approximate_exp2(duration_exponent * seconds_log2); }

struct WeightedMean {
  float sum = 0;
  float weight = 0;

  void add(float value, float value_weight) {
    sum += value * value_weight;
    weight += value_weight;
  }
  [[nodiscard]] float get_smoothed_mean(float prior, float prior_weight) const {
    return (sum + prior * prior_weight) / (weight + prior_weight);
  }
};

// Memory and CPUs are fractions of the job's request.
struct UsageMeans {
  WeightedMean peak_memory, mean_cpu, peak_cpu, seconds;
};

auto list_recent_runs(const ClassStats& stats) {
  return stats.get_runs() | std::views::reverse | std::views::take(recent_run_count);
}

float get_mean_cpu_fraction(const Run& run) { return static_cast<float>(run.mean_cpu - 1) / Run::mean_cpu_steps; }

UsageMeans average_class_runs(const PredictionContext& context) {
  const JobTraits& job = context.traits;
  UsageMeans means;
  float age_weight = 1;
  for (const Run& run : list_recent_runs(context.class_stats)) {
    const bool has_inputs = job.input_bytes.is_known() && run.traits.input_bytes.is_known();
    const float input_ratio_log2 = has_inputs ? job.input_bytes.to_log2() - run.traits.input_bytes.to_log2() : 0;
    const float weight = age_weight * compute_duration_weight(run.seconds.to_log2()) *
                         (context.has_same_request(run) ? 1 : other_request_factor) *
                         (run.traits.task_hash == job.task_hash ? same_task_factor : 1) /
                         (1 + input_distance_scale * input_ratio_log2 * input_ratio_log2);
    age_weight *= age_factor;
    means.seconds.add(approximate_exp2(run.seconds.to_log2()), weight);
    if (run.peak_mib.is_known()) {
      const float request_ratio_log2 =
          run.traits.requested_mib.is_known() ? job.requested_mib.to_log2() - run.traits.requested_mib.to_log2() : 0;
      const float peak_log2 =
          run.peak_mib.to_log2() + request_exponent * request_ratio_log2 + input_exponent * input_ratio_log2;
      means.peak_memory.add(approximate_exp2(std::min(0.0F, peak_log2 - job.requested_mib.to_log2())), weight);
    }
    if (run.mean_cpu == 0) continue;
    const float scale =
        approximate_exp2((1 - request_exponent) * (run.requested_cpus.to_log2() - context.requested_cpus.to_log2()));
    means.mean_cpu.add(std::min(1.0F, scale * get_mean_cpu_fraction(run)), weight);
    means.peak_cpu.add(static_cast<float>(run.peak_cpu) / Run::peak_cpu_steps, weight);
  }
  return means;
}

// Adds the fractions of their own requests that the runs used. A run counts once if it reaches full_weight, so that one
// long run of another class does not decide the mean.
void add_other_runs(const ClassStats& stats, const PredictionContext& context, float full_weight, UsageMeans& means) {
  static const LogQuantized8 one_cpu = LogQuantized8::quantize(1.0);
  for (const Run& run : list_recent_runs(stats)) {
    const float weight = std::min(1.0F, compute_duration_weight(run.seconds.to_log2()) / full_weight) *
                         (context.has_same_request(run) ? 1 : other_class_and_request_factor);
    if (run.peak_mib.is_known() && run.traits.requested_mib.is_known()) {
      means.peak_memory.add(
          approximate_exp2(std::min(0.0F, run.peak_mib.to_log2() - run.traits.requested_mib.to_log2())), weight);
    }
    if (run.mean_cpu != 0 && run.requested_cpus > one_cpu) means.mean_cpu.add(get_mean_cpu_fraction(run), weight);
  }
}

float compute_running_job_weight(const QueueCounts& counts) {
  return running_job_factor * std::sqrt(static_cast<float>(counts.running)) *
         compute_duration_weight(counts.mean_elapsed_seconds.to_log2());
}

// run_weight is the total weight of the class's runs.
float estimate_mean_to_peak_ratio(const ClassStats& stats, float run_weight, float prior_weight) {
  WeightedMean ratio;
  if (stats.mean_to_peak_ratio != 0)
    ratio.add(static_cast<float>(stats.mean_to_peak_ratio) / ClassStats::ratio_steps, run_weight);
  return ratio.get_smoothed_mean(default_mean_to_peak_ratio, prior_weight);
}

}  // namespace

const UsagePrior default_prior{
#include "core/predict/usage_prior.inc"
};

UsageEstimate estimate_usage(const Predictor& predictor, const PredictionContext& context,
                             const PredictionQuery& query) {
  // An infinite limit says nothing about the run time.
  const std::optional<Seconds> time_limit = query.time_limit < Seconds{unbounded} ? query.time_limit : std::nullopt;
  const double time_limit_seconds = time_limit.value_or(Seconds{0}).to_double();
  const float full_weight = compute_duration_weight(static_cast<float>(
      std::log2(std::clamp(prior_time_limit_fraction * time_limit_seconds, min_prior_seconds, max_prior_seconds))));
  const float prior_weight = full_weight + compute_running_job_weight(context.queued_in_class);
  const UsageMeans own = average_class_runs(context);

  UsageMeans others;
  std::int64_t other_run_count = 0;
  if (prior_weight > min_prior_share * own.peak_memory.weight) {
    ClassStats stats;
    for (const auto key : {make_workflow_key(query.job_class), std::optional(long_runs_key)}) {
      if (!key || !predictor.read_stats(query.identity.user, *key, stats)) continue;
      add_other_runs(stats, context, full_weight, others);
      other_run_count += std::ssize(list_recent_runs(stats));
    }
  }

  const UsagePrior& prior = query.predictor_options.prior != nullptr ? *query.predictor_options.prior : default_prior;
  const auto combine_levels = [&](WeightedMean UsageMeans::* member, float shipped_prior) {
    return (own.*member)
        .get_smoothed_mean((others.*member).get_smoothed_mean(shipped_prior, shipped_prior_run_count), prior_weight);
  };
  const auto cpus = static_cast<float>(std::max(query.requested_cpus, Cpus{1}).value);
  UsageEstimate estimate{
      .peak_mib = context.requested_memory.to_double() * combine_levels(&UsageMeans::peak_memory, prior.peak_fraction),
      .mean_to_peak_ratio = estimate_mean_to_peak_ratio(context.class_stats, own.peak_memory.weight, prior_weight),
      .peak_cpus = cpus * combine_levels(&UsageMeans::peak_cpu, 1),
      .run_seconds = combine_levels(
          &UsageMeans::seconds, static_cast<float>(std::min(time_limit.value_or(hours(4)), days(28)).to_double() / 4))};
  const bool lacks_cpu_records =
      own.mean_cpu.weight == 0 &&
      (own.seconds.weight > 0 || (others.mean_cpu.weight == 0 && others.peak_memory.weight > 0));
  if (!lacks_cpu_records)
    estimate.mean_cpus = cpus * combine_levels(&UsageMeans::mean_cpu, (1 + prior.cpu_fraction * (cpus - 1)) / cpus);
  if (context.class_stats.run_count > 0) {
    estimate.basis = context.basis;
    estimate.run_count = std::ssize(list_recent_runs(context.class_stats));
  } else if (other_run_count > 0) {
    estimate.basis = PredictionBasis::other_jobs;
    estimate.run_count = other_run_count;
  }
  return estimate;
}

}  // namespace snugjob
