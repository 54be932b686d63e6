#include "core/predict/predictor.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>

#include "core/predict/baseline_predictors.hpp"
#include "core/predict/cpu_estimator.hpp"
#include "core/predict/lent_reservation.hpp"
#include "core/predict/memory_estimator.hpp"

namespace snugjob {
namespace {

constexpr std::int64_t min_runs_without_fallback = 4;
constexpr std::int64_t min_workflow_step_count = 8;

Seconds get_max_run_time(const ClassStats& stats) {
  LogQuantized8 max_seconds;
  for (const Run& run : stats.get_runs()) max_seconds.code = std::max(max_seconds.code, run.seconds.code);
  return Seconds{std::llround(max_seconds.to_amount())};
}

}  // namespace

std::optional<NoPredictionReason> get_retry_reason(const PredictionContext& context) {
  if (context.requested_memory.value > context.class_stats.max_request_mib) return NoPredictionReason::larger_request;
  // If many jobs share a name, a successful run after the kill is not necessarily the rerun of the killed job.
  const bool has_unique_task_names = context.engine == Engine::nextflow || context.engine == Engine::snakemake;
  const bool success_clears_kill = has_unique_task_names || context.class_stats.successes_to_clear_kill == 0;
  for (const Run& run : std::views::reverse(context.class_stats.get_runs())) {
    if (run.traits.task_hash != context.traits.task_hash) continue;
    if (run.outcome == RunOutcome::killed) return NoPredictionReason::recent_oom_kill;
    if (run.outcome == RunOutcome::succeeded && success_clears_kill) break;
  }
  return {};
}

void Predictor::load_class_stats(const PredictionQuery& query, const std::vector<StatsKey>& keys,
                                 PredictionContext& context) const {
  context.traits = JobTraits::make(query.job_class, query.requested_memory, query.identity.hints.input_bytes);
  context.requested_cpus = LogQuantized8::quantize(query.requested_cpus.to_double());
  context.engine = query.job_class.engine;
  context.requested_memory = query.requested_memory.value_or(MiB{});

  ClassStats& stats = context.class_stats;
  std::uint32_t max_request_mib = std::numeric_limits<std::uint32_t>::max();
  for (const StatsKey key : keys) {
    if (!read_stats(query.identity.user, key, stats)) continue;
    if (stats.run_count > 0) max_request_mib = std::min(max_request_mib, stats.max_request_mib);
    context.basis = key == keys.front() ? PredictionBasis::own_class : PredictionBasis::fewer_attributes;
    if (key == keys.back() || stats.count_successful_runs() >= min_runs_without_fallback) break;
  }
  context.queued_in_class = stats.queue_counts;
  if (stats.run_count > 0) stats.max_request_mib = max_request_mib;
}

std::optional<PredictionContext> Predictor::load_context(const PredictionQuery& query) const {
  const std::string& user = query.identity.user;
  std::optional<PredictionContext> context(std::in_place);
  const std::vector<StatsKey> keys = make_class_keys(query.job_class);
  if (keys.empty() || !read_stats(user, user_stats_key, context->user_stats)) return {};
  load_class_stats(query, keys, *context);
  ClassStats& stats = context->class_stats;
  if (stats.run_count > 0) return context;

  const auto workflow_key = make_workflow_key(query.job_class);
  if (!workflow_key || !read_stats(user, *workflow_key, stats) ||
      stats.count_successful_runs() < min_workflow_step_count)
    return {};
  context->basis = PredictionBasis::other_steps;
  return context;
}

Prediction Predictor::predict_for_lending(const PredictionQuery& query) const {
  PredictionContext context;
  std::vector<StatsKey> keys = make_class_keys(query.job_class);
  const bool has_class = !keys.empty();
  if (!has_class) keys.push_back(unclassified_runs_key);
  load_class_stats(query, keys, context);
  read_stats(query.identity.user, user_stats_key, context.user_stats);

  Prediction prediction{.run_count = context.class_stats.run_count, .basis = context.basis};
  if (context.class_stats.run_count > 0) {
    prediction.max_run_time = get_max_run_time(context.class_stats);
    // A lent job can use its whole request, so a larger request exempts only the jobs of engines, which retry that way.
    if (context.engine == Engine::none) context.class_stats.max_request_mib = std::numeric_limits<std::uint32_t>::max();
    prediction.no_prediction_reason = get_retry_reason(context);
    prediction.is_retry = prediction.no_prediction_reason.has_value();
  }
  if (prediction.is_retry) return prediction;
  predict_lent_reservation(estimate_usage(*this, context, query), query, prediction);
  if (!query.lends_cpus && has_class) predict_cpu_usage(context, query, prediction);
  return prediction;
}

std::optional<Prediction> Predictor::predict(const PredictionQuery& query) const {
  const bool is_default_predictor = query.predictor_options.kind == PredictorOptions::Kind::snugjob;
  if (is_default_predictor && query.limit_mode == LimitMode::lend) return predict_for_lending(query);
  const auto context = load_context(query);
  if (!context || (!is_default_predictor && context->basis == PredictionBasis::other_steps)) return {};

  Prediction prediction{.run_count = context->class_stats.run_count,
                        .basis = context->basis,
                        .no_prediction_reason = get_retry_reason(*context)};
  prediction.max_run_time = get_max_run_time(context->class_stats);
  prediction.is_retry = prediction.no_prediction_reason.has_value();
  if (prediction.is_retry) return prediction;
  if (context->basis != PredictionBasis::other_steps) predict_cpu_usage(*context, query, prediction);
  if (!query.requested_memory) return prediction;
  is_default_predictor ? predict_memory(*context, query, prediction)
                       : predict_baseline_memory(*context, query.predictor_options, prediction);
  return prediction;
}

}  // namespace snugjob
