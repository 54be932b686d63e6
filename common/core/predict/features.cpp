#include "core/predict/features.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <ranges>

namespace snugjob {
namespace {

constexpr float noise_floor_log2 = 6.9F;  // about 120 MiB; smaller sampled peaks are unreliable
constexpr float min_margin_log2 = 0.03F;  // about 2%
constexpr std::size_t latest_run_count = 8;
constexpr std::size_t nearest_run_count = 20;
constexpr int same_input_tolerance = 20;  // in LogQuantized16 steps: 1.4%
constexpr float input_slope = 0.7F;       // assumed exponent of memory growth with input size

// Piecewise linear, and exact at powers of two. It vectorises, and the network's weights were fitted with it.
float approximate_log2(float value) { return static_cast<float>(std::bit_cast<std::int32_t>(value)) / (1 << 23) - 127; }

// Feature scaling: roughly linear near zero and logarithmic for large magnitudes, preserving the sign.
float compute_signed_log(float value) { return 0.3F * std::copysign(approximate_log2(1 + std::abs(value)), value); }

class PeakSubset {
 public:
  void add(float peak) {
    peaks_[count_++] = peak;
    max_peak_ = std::max(max_peak_, peak);
    sum_ += peak - peaks_[0];
    sum_of_squares_ += (peak - peaks_[0]) * (peak - peaks_[0]);
  }

  [[nodiscard]] std::size_t size() const { return count_; }
  [[nodiscard]] float count() const { return static_cast<float>(count_); }
  [[nodiscard]] float max_peak() const { return max_peak_; }
  [[nodiscard]] float compute_stddev() const {
    return count_ == 0 ? 0 : std::sqrt(std::max(0.0F, sum_of_squares_ - sum_ * sum_ / count()) / count());
  }

  // Writes three features per candidate size to inputs: the fraction of peaks above the size, its distance from the
  // maximum peak, and its distance from the mean.
  void compute_candidate_features(const CandidateArray& sizes_log2, std::span<CandidateArray> inputs) const {
    if (count_ == 0) return;
    CandidateArray exceedance_counts{};
    for (const float peak : std::span(peaks_).first(max_peak_ > sizes_log2[0] ? count_ : 0)) {
      if (peak <= sizes_log2[0]) continue;
      for (std::size_t candidate = 0; candidate < candidate_count; ++candidate)
        exceedance_counts[candidate] += peak > sizes_log2[candidate] ? 1.0F : 0.0F;
    }
    const float mean = peaks_[0] + sum_ / count();
    const float scale = 1 / (compute_stddev() + 0.03F + 0.2F / count());
    const float inverse_count = 1 / (count() + 1);
    const float max_peak = max_peak_;
    std::array<CandidateArray, 3> columns;
    for (std::size_t candidate = 0; candidate < candidate_count; ++candidate) {
      columns[0][candidate] = 0.25F * approximate_log2((exceedance_counts[candidate] + 0.25F) * inverse_count);
      columns[1][candidate] = compute_signed_log(10 * (sizes_log2[candidate] - max_peak));
      columns[2][candidate] = compute_signed_log((sizes_log2[candidate] - mean) * scale);
    }
    std::ranges::copy(columns, inputs.begin());
  }

 private:
  std::array<float, ClassStats::max_run_count> peaks_;
  std::size_t count_ = 0;
  float max_peak_ = 0;
  float sum_ = 0;  // both sums are relative to peaks_[0], to avoid float cancellation
  float sum_of_squares_ = 0;
};

struct PeakSubsets {
  PeakSubset all, same_request, latest, same_task, nearest;
  int nearest_radius = 0;  // maximum input distance of the runs in `nearest`
  float max_input_log2 = 0;
  float max_killed_peak_log2 = 0;

  [[nodiscard]] std::array<const PeakSubset*, Features::subset_count> list_subsets() const {
    return {&all, &same_request, &latest, &same_task, &nearest};
  }
};

int get_input_distance(const PredictionContext& context, const Run& run) {
  return std::abs(run.traits.input_bytes.code - context.traits.input_bytes.code);
}

int compute_nearest_radius(const PredictionContext& context) {
  std::array<int, ClassStats::max_run_count> distances;
  std::size_t count = 0;
  for (const Run& run : context.class_stats.get_runs()) {
    if (run.peak_mib.is_known() && run.traits.input_bytes.is_known())
      distances[count++] = get_input_distance(context, run);
  }
  if (count == 0) return 0;
  auto* const farthest = distances.data() + std::min(nearest_run_count, (count + 1) / 2) - 1;
  std::nth_element(distances.data(), farthest, distances.data() + count);
  return *farthest;
}

void fill_peak_subsets(const PredictionContext& context, PeakSubsets& subsets) {
  const LogQuantized16 input = context.traits.input_bytes;
  if (input.is_known()) subsets.nearest_radius = compute_nearest_radius(context);
  for (const Run& run : std::views::reverse(context.class_stats.get_runs())) {
    const bool killed = run.outcome == RunOutcome::killed;
    if (!run.peak_mib.is_known() || (killed && context.class_stats.successes_to_clear_kill == 0)) continue;
    const float peak = std::max(run.peak_mib.to_log2(), noise_floor_log2);
    if (killed) subsets.max_killed_peak_log2 = std::max(subsets.max_killed_peak_log2, peak);
    subsets.all.add(peak);
    if (context.has_same_request(run)) {
      subsets.same_request.add(peak);
      if (subsets.latest.size() < latest_run_count) subsets.latest.add(peak);
      if (run.traits.task_hash == context.traits.task_hash && get_input_distance(context, run) <= same_input_tolerance)
        subsets.same_task.add(peak);
    }
    if (!input.is_known() || !run.traits.input_bytes.is_known()) continue;
    subsets.max_input_log2 = std::max(subsets.max_input_log2, run.traits.input_bytes.to_log2());
    if (get_input_distance(context, run) <= subsets.nearest_radius) {
      subsets.nearest.add(peak + input_slope * std::max(0.0F, input.to_log2() - run.traits.input_bytes.to_log2()));
    }
  }
}

// Returns the lower bound of the candidate sizes. A high peak is excluded only if its run differs from this job in
// request, task or input size.
float compute_floor(const PeakSubsets& subsets, LogQuantized16 input) {
  float floor_log2 = subsets.all.max_peak();
  for (const PeakSubset* subset : {&subsets.same_request, &subsets.same_task, &subsets.nearest}) {
    if (subset->size() > 0) floor_log2 = std::min(floor_log2, subset->max_peak());
  }
  if (input.is_known() && input.to_log2() > subsets.max_input_log2)
    floor_log2 = std::max(floor_log2, subsets.nearest.max_peak());
  return std::max(floor_log2, subsets.max_killed_peak_log2);
}

// The sizes are densest near min_size_log2, where the exceedance probability changes fastest.
CandidateArray make_candidate_sizes(float min_size_log2, float request_log2) {
  const float range = request_log2 - min_size_log2;
  CandidateArray sizes_log2;
  for (std::size_t candidate = 0; candidate < candidate_count; ++candidate) {
    const float fraction = static_cast<float>(candidate) / candidate_count;
    sizes_log2[candidate] =
        min_size_log2 + range * fraction * (0.85F * fraction + 0.15F * (1 + range * fraction * fraction) / (1 + range));
  }
  return sizes_log2;
}

float estimate_run_seconds(const PredictionContext& context) {
  const auto& seconds_by_code = LogQuantized8::get_amounts();
  float total_seconds = 0;
  float same_request_seconds = 0;
  float same_request_count = 0;
  for (const Run& run : context.class_stats.get_runs()) {
    total_seconds += seconds_by_code[run.seconds.code];
    if (!context.has_same_request(run)) continue;
    same_request_seconds += seconds_by_code[run.seconds.code];
    ++same_request_count;
  }
  const auto run_count = static_cast<float>(context.class_stats.run_count);
  const float finished_mean_seconds = (same_request_seconds + total_seconds / run_count) / (same_request_count + 1);
  // Short jobs finish first, which biases the mean. Running jobs are assumed to be half complete.
  const float running_count = context.queued_in_class.running;
  return std::max(finished_mean_seconds,
                  (finished_mean_seconds * run_count +
                   2 * seconds_by_code[context.queued_in_class.mean_elapsed_seconds.code] * running_count) /
                      (run_count + running_count));
}

std::array<float, Features::job_feature_count> compute_job_features(const PredictionContext& context,
                                                                    const PeakSubsets& subsets,
                                                                    float expected_run_seconds) {
  const bool has_input = subsets.nearest.size() > 0;
  std::array<float, Features::job_feature_count> inputs{
      compute_signed_log(10 * subsets.all.compute_stddev()),
      compute_signed_log(10 * subsets.same_request.compute_stddev()),
      compute_signed_log(static_cast<float>(context.class_stats.peak_jump) / 10),
      compute_signed_log(10 * context.user_stats.peak_change.get_smoothed_mean(0.5F, 3)),
      compute_signed_log(20 * context.user_stats.jump_rate.get_smoothed_mean(0.1F, 3)) * 1.5F,
      compute_signed_log(4 * static_cast<float>(context.queued_in_class.running) / (1 + subsets.all.count())) * 1.5F,
      has_input
          ? compute_signed_log(10 * std::max(0.0F, context.traits.input_bytes.to_log2() - subsets.max_input_log2)) *
                1.5F
          : 0,
      compute_signed_log(static_cast<float>(subsets.nearest_radius) / 100),
      (approximate_log2(expected_run_seconds) - 8) / 6,
      context.basis == PredictionBasis::other_steps ? 1.0F : 0.0F};
  auto* next = inputs.end() - 2 * Features::subset_count;
  for (const PeakSubset* subset : subsets.list_subsets()) {
    *next++ = approximate_log2(1 + subset->count()) / 4;
    *next++ = std::min(subset->count(), 1.0F);
  }
  return inputs;
}

}  // namespace

std::optional<Features> extract_features(const PredictionContext& context) {
  PeakSubsets subsets;
  fill_peak_subsets(context, subsets);
  const float floor_log2 = compute_floor(subsets, context.traits.input_bytes);
  const float request_log2 = context.traits.requested_mib.to_log2();
  if (subsets.all.size() == 0 || floor_log2 + min_margin_log2 >= request_log2) return {};

  Features features{floor_log2, make_candidate_sizes(floor_log2 + min_margin_log2, request_log2),
                    estimate_run_seconds(context)};
  features.job_features = compute_job_features(context, subsets, features.expected_run_seconds);
  std::span<CandidateArray> inputs = features.candidate_features;
  for (const PeakSubset* subset : subsets.list_subsets()) {
    subset->compute_candidate_features(features.sizes_log2, inputs);
    inputs = inputs.subspan(3);
  }
  for (std::size_t candidate = 0; candidate < candidate_count; ++candidate) {
    inputs[0][candidate] = compute_signed_log(4 * (request_log2 - features.sizes_log2[candidate]));
    inputs[1][candidate] = (features.sizes_log2[candidate] - 11) / 4;
  }
  return features;
}

}  // namespace snugjob
