// The model's interface: its query and its prediction. Memory and CPUs are totals over all nodes of a job.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.hpp"
#include "core/classify/job_class.hpp"
#include "core/job/job.hpp"
#include "core/job/limit_mode.hpp"

namespace snugjob {

struct RiskNetwork;
struct UsagePrior;

struct PredictorOptions {
  enum class Kind { snugjob, gantry, cws_constant, cws_linear };

  Kind kind = Kind::snugjob;
  double coverage = 1;                   // fraction of past runs that a CWS predictor's offset covers
  const RiskNetwork* network = nullptr;  // overrides default_network
  const UsagePrior* prior = nullptr;     // overrides default_prior
};

// In the order of PredictorOptions::Kind.
inline std::vector<std::string> get_predictor_names() { return {"snugjob", "gantry", "cws-constant", "cws-linear"}; }

struct NodeSize {
  MiB memory;
  Cpus cpus;
};

struct PredictionQuery {
  const JobIdentity& identity;
  const JobClass& job_class;
  std::optional<MiB> requested_memory;
  Cpus requested_cpus;
  std::int64_t array_size = 1;
  PredictorOptions predictor_options;
  std::optional<Seconds> time_limit;
  LimitMode limit_mode = LimitMode::hard;
  bool lends_cpus = false;            // only under LimitMode::lend
  std::optional<NodeSize> node_size;  // of the smallest node that holds the request; only under LimitMode::lend
};

// The set of runs that a prediction is based on.
enum class PredictionBasis { own_class, fewer_attributes, other_steps, other_jobs, prior };

// Why memory is not predicted.
enum class NoPredictionReason {
  larger_request,
  recent_oom_kill,
  too_few_runs,
  few_dispersed_peaks,
  too_many_running_jobs,
  peak_near_request,
  too_few_runs_for_baseline,
  too_few_runs_for_hard_limit,
  dispersed_peaks_for_hard_limit,
  multiple_of_usual_request,
};

// Returns the text for `explain` and the decision log.
std::string_view describe_reason(NoPredictionReason reason);

struct Prediction {
  std::int64_t run_count = 0;           // finished jobs that the prediction is based on
  std::optional<MiB> memory_if_lent;    // reservation under LimitMode::lend; unset: keep the request
  std::optional<MiB> memory_if_hard;    // reservation under LimitMode::hard; unset: keep the request
  std::optional<double> mean_cpus;      // mean CPU usage of recent runs
  std::optional<Seconds> max_run_time;  // of recent runs
  bool is_retry = false;                // the request exceeds all earlier ones, or this task was OOM-killed

  std::optional<double> peak_cpus;  // peak CPU usage of recent runs; unset: all requested CPUs
  Cpus min_cpus{1};                 // with fewer, a recent run would be CPU-starved or time out
  PredictionBasis basis = PredictionBasis::own_class;
  std::optional<NoPredictionReason> no_prediction_reason;  // unset if only the risk is too high
  std::optional<NoPredictionReason> no_hard_limit_reason;  // the same, for reasons specific to LimitMode::hard
  std::optional<MiB> max_peak;                             // of the most similar runs
  std::optional<double> probability_if_hard;               // that the job exceeds memory_if_hard
  std::optional<MiB> expected_peak;                        // under LimitMode::lend
  std::optional<Cpus> cpus_if_lent;                        // reservation if PredictionQuery::lends_cpus
};

// Returns human-readable lines that explain the prediction under limit_mode.
std::vector<std::string> format_prediction(const Prediction& prediction, LimitMode limit_mode);

class Model {
 public:
  virtual ~Model() = default;

  // Returns nullopt if the job has no history and no prior applies. Thread-safe.
  [[nodiscard]] virtual std::optional<Prediction> predict(const PredictionQuery& query) const = 0;
};

}  // namespace snugjob
