#include "core/predict/memory_estimator.hpp"

#include <algorithm>
#include <cmath>

#include "core/predict/risk_network.hpp"

namespace snugjob {
namespace {

// In multiples of the cost of the user's typical job. It sets the trade-off between savings and failures.
constexpr float kill_cost = 31;

constexpr float tolerated_kill_rate = 0.002F;  // fraction of a user's jobs

// Caps the cost of a typical job, in multiples of this job's request. It ensures that a stable class is lowered
// even if its jobs are much shorter or smaller than the user's others.
constexpr float max_typical_cost = 2;

constexpr float min_hard_margin = 1.03F;  // times the smallest candidate: 5% above the peaks
constexpr float max_cost_fraction = 0.98F;

// The peak of a failed or timed-out run is only a lower bound. Such a run counts only if it lasted min_duration and
// has_enough_classes() holds for the user.
std::int64_t count_usable_runs(const PredictionContext& context) {
  static const LogQuantized8 min_duration = LogQuantized8::quantize(minutes(10).to_double());
  const bool allows_incomplete_runs = has_enough_classes(context.user_stats);
  const auto runs = context.class_stats.get_runs();
  return std::count_if(runs.begin(), runs.end(), [&](const Run& run) {
    const bool ran_long_enough =
        allows_incomplete_runs && run.outcome != RunOutcome::killed && run.seconds.code >= min_duration.code;
    return run.peak_mib.is_known() && (run.outcome == RunOutcome::succeeded || ran_long_enough);
  });
}

bool has_few_dispersed_peaks(const ClassStats& stats) {
  if (stats.run_count >= 8) return false;
  float min_peak_log2 = 64;
  float max_peak_log2 = 0;
  for (const Run& run : stats.get_runs()) {
    if (!run.peak_mib.is_known()) continue;
    min_peak_log2 = std::min(min_peak_log2, std::max(run.peak_mib.to_log2(), 7.0F));
    max_peak_log2 = std::max(max_peak_log2, run.peak_mib.to_log2());
  }
  return max_peak_log2 - min_peak_log2 > 3;
}

// Workflow engines multiply the request by the attempt number, and resubmit before sync has recorded the kill.
bool is_multiple_of_usual_request(const PredictionContext& context) {
  if (context.engine == Engine::none || context.basis == PredictionBasis::other_steps) return false;
  const LogQuantized16 half = LogQuantized16::quantize(context.requested_memory.to_double() / 2);
  const LogQuantized16 third = LogQuantized16::quantize(context.requested_memory.to_double() / 3);
  const auto runs = context.class_stats.get_runs();
  const auto is_first_attempt = [&](const Run& run) {
    return run.traits.requested_mib == half || run.traits.requested_mib == third;
  };
  return 3 * std::count_if(runs.begin(), runs.end(), is_first_attempt) > 2 * std::ssize(runs);
}

// Returns why the history is insufficient for LimitMode::hard, or nullopt if it is sufficient.
std::optional<NoPredictionReason> get_no_hard_limit_reason(const PredictionContext& context) {
  // An engine repeats a step on similar inputs, whereas a user may change anything between manual submissions.
  if (context.engine == Engine::none && context.class_stats.count_successful_runs() < 3)
    return NoPredictionReason::too_few_runs_for_hard_limit;
  if (has_few_dispersed_peaks(context.class_stats)) return NoPredictionReason::dispersed_peaks_for_hard_limit;
  if (is_multiple_of_usual_request(context)) return NoPredictionReason::multiple_of_usual_request;
  return {};
}

// Returns a cost multiplier from 1 to 30, which grows as the user's kill_rate exceeds tolerated_kill_rate. This
// feedback corrects for workloads whose risk the network underestimates.
float compute_kill_penalty(const UserStats& user_stats) {
  const float excess_ratio =
      std::max(1.0F, user_stats.kill_rate.get_smoothed_mean(tolerated_kill_rate / 2, 1000) / tolerated_kill_rate);
  return std::min(excess_ratio * excess_ratio * excess_ratio, 30.0F);
}

// Computes the expected cost of each candidate size, in MiB reserved for the job's expected run time.
class CostModel {
 public:
  CostModel(const PredictionContext& context, const Features& features, const PredictionQuery& query)
      : request_(static_cast<float>(context.requested_memory.value)) {
    Activations activations;
    const RiskNetwork* const network = query.predictor_options.network;
    probabilities_ =
        predict_exceedance_probabilities(network != nullptr ? *network : default_network, features, activations);
    for (std::size_t candidate = candidate_count - 1; candidate > 0; --candidate)
      probabilities_[candidate - 1] = std::max(probabilities_[candidate - 1], probabilities_[candidate]);
    for (std::size_t candidate = 0; candidate < candidate_count; ++candidate)
      sizes_[candidate] = std::exp2(features.sizes_log2[candidate]);

    // Queued jobs of the class are sized from the same runs, so their prediction errors are correlated.
    const auto unfinished_count =
        static_cast<float>(context.queued_in_class.pending + context.queued_in_class.running + query.array_size - 1);
    const float finished_count =
        context.basis == PredictionBasis::other_steps ? 0 : static_cast<float>(context.class_stats.run_count);
    const float risk_multiplier =
        compute_kill_penalty(context.user_stats) * (1 + 0.5F * std::sqrt(unfinished_count / (1 + finished_count)));
    // Cost of a typical job, in MiB: the geometric mean of two amounts in MiB-seconds, over expected_run_seconds.
    const float typical_cost = std::sqrt(context.user_stats.used_mib_seconds.mean) *
                               std::sqrt(context.user_stats.baseline_waste.mean) / features.expected_run_seconds;
    typical_cost_ = risk_multiplier * std::min(typical_cost, max_typical_cost * request_);
  }

  // A job that exceeds its size is killed, and reruns with its original request.
  [[nodiscard]] CandidateArray compute_costs() const {
    CandidateArray costs;
    for (std::size_t candidate = 0; candidate < candidate_count; ++candidate) {
      const bool has_margin = sizes_[candidate] >= min_hard_margin * sizes_[0];
      costs[candidate] = has_margin
                             ? sizes_[candidate] + probabilities_[candidate] * (request_ + kill_cost * typical_cost_)
                             : request_;
    }
    return costs;
  }

  void select_size(Prediction& prediction) const {
    const CandidateArray costs = compute_costs();
    const auto best_index = static_cast<std::size_t>(std::ranges::min_element(costs) - costs.begin());
    if (!(costs[best_index] < max_cost_fraction * request_)) return;
    prediction.memory_if_hard = round_up_mib(sizes_[best_index]);
    prediction.probability_if_hard = probabilities_[best_index];
  }

 private:
  float request_;
  float typical_cost_;
  CandidateArray sizes_;
  CandidateArray probabilities_;
};

}  // namespace

std::optional<NoPredictionReason> get_no_prediction_reason(const PredictionContext& context) {
  const std::int64_t usable_run_count = count_usable_runs(context);
  if (usable_run_count < get_min_run_count(context.user_stats)) return NoPredictionReason::too_few_runs;
  if (!has_enough_classes(context.user_stats) && has_few_dispersed_peaks(context.class_stats))
    return NoPredictionReason::few_dispersed_peaks;
  if (context.queued_in_class.running >
      std::max<std::int64_t>(5 * usable_run_count, has_enough_classes(context.user_stats) ? 16 : 0))
    return NoPredictionReason::too_many_running_jobs;
  return {};
}

void predict_memory(const PredictionContext& context, const PredictionQuery& query, Prediction& prediction) {
  prediction.no_prediction_reason = get_no_prediction_reason(context);
  if (prediction.no_prediction_reason) return;
  const auto features = extract_features(context);
  if (!features) {
    prediction.no_prediction_reason = NoPredictionReason::peak_near_request;
    return;
  }
  prediction.max_peak = round_down_mib(std::exp2(features->floor_log2));
  prediction.no_hard_limit_reason = get_no_hard_limit_reason(context);
  if (!prediction.no_hard_limit_reason) CostModel(context, *features, query).select_size(prediction);
}

}  // namespace snugjob
