#include "core/predict/baseline_predictors.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace snugjob {
namespace {

struct BaselineSample {
  std::vector<double> peaks;  // newest first
  std::vector<double> inputs;
};

struct BaselineSizes {
  double request_mib;
  double limit_mib;
};

BaselineSample collect_baseline_sample(const ClassStats& stats, std::size_t max_run_count, bool requires_input) {
  BaselineSample sample;
  const auto runs = stats.get_runs();
  const auto& amounts = LogQuantized16::get_amounts();
  sample.peaks.resize(std::min(runs.size(), max_run_count));
  sample.inputs.resize(requires_input ? sample.peaks.size() : 0);
  std::size_t count = 0;
  for (auto run = runs.rbegin(); run != runs.rend() && count < max_run_count; ++run) {
    if (run->outcome != RunOutcome::succeeded || !run->peak_mib.is_known() ||
        (requires_input && !run->traits.input_bytes.is_known()))
      continue;
    if (requires_input) sample.inputs[count] = amounts[run->traits.input_bytes.code];
    sample.peaks[count++] = amounts[run->peak_mib.code];
  }
  sample.peaks.resize(count);
  sample.inputs.resize(requires_input ? count : 0);
  return sample;
}

double compute_mean(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

// Returns the smallest element that is at least as large as `fraction` of the values. Reorders values.
double compute_quantile(std::vector<double>& values, double fraction) {
  if (fraction >= 1) return std::ranges::max(values);
  const auto rank = static_cast<std::ptrdiff_t>(std::ceil(fraction * static_cast<double>(values.size())));
  const auto nth = values.begin() + std::max<std::ptrdiff_t>(rank, 1) - 1;
  std::nth_element(values.begin(), nth, values.end());
  return *nth;
}

// gantry requests the mean of each build's mean memory. Accounting records only peaks, so peaks are used instead.
std::optional<BaselineSizes> predict_gantry(const PredictionContext& context) {
  BaselineSample sample = collect_baseline_sample(context.class_stats, 5, false);
  if (sample.peaks.size() < 4) return {};
  return BaselineSizes{compute_mean(sample.peaks), 1.2 * compute_quantile(sample.peaks, 1)};
}

std::optional<BaselineSizes> predict_cws_constant(const PredictionContext& context, double coverage) {
  BaselineSample sample = collect_baseline_sample(context.class_stats, ClassStats::max_run_count, false);
  if (sample.peaks.empty()) return {};
  const double size_mib = 1.1 * compute_quantile(sample.peaks, coverage);
  return BaselineSizes{size_mib, size_mib};
}

std::optional<BaselineSizes> predict_cws_linear(const PredictionContext& context, double coverage) {
  if (!context.traits.input_bytes.is_known()) return {};
  auto [peaks, inputs] = collect_baseline_sample(context.class_stats, ClassStats::max_run_count, true);
  if (peaks.size() < 4) return {};
  const double mean_input = compute_mean(inputs);
  for (double& input : inputs) input -= mean_input;
  const double sum_of_squares = std::inner_product(inputs.begin(), inputs.end(), inputs.begin(), 0.0);
  const double slope =
      sum_of_squares > 1 ? std::inner_product(inputs.begin(), inputs.end(), peaks.begin(), 0.0) / sum_of_squares : 0;
  // After subtracting the slope term, the quantile of the peaks equals the intercept plus the offset.
  for (std::size_t index = 0; index < peaks.size(); ++index) peaks[index] -= slope * inputs[index];
  const double size_mib =
      compute_quantile(peaks, coverage) + slope * (context.traits.input_bytes.to_amount() - mean_input);
  if (size_mib <= 0) return {};
  return BaselineSizes{size_mib, size_mib};
}

}  // namespace

void predict_baseline_memory(const PredictionContext& context, const PredictorOptions& options,
                             Prediction& prediction) {
  const auto sizes = options.kind == PredictorOptions::Kind::gantry ? predict_gantry(context)
                     : options.kind == PredictorOptions::Kind::cws_constant
                         ? predict_cws_constant(context, options.coverage)
                         : predict_cws_linear(context, options.coverage);
  if (!sizes) {
    prediction.no_prediction_reason = NoPredictionReason::too_few_runs_for_baseline;
    return;
  }
  prediction.memory_if_lent = std::min(round_up_mib(sizes->request_mib), context.requested_memory);
  prediction.memory_if_hard = std::min(round_up_mib(sizes->limit_mib), context.requested_memory);
}

}  // namespace snugjob
