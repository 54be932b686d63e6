#include "core/predict/prediction.hpp"

#include <format>

#include "base/strings.hpp"

namespace snugjob {
namespace {

std::string describe_basis(const Prediction& prediction) {
  const std::string runs = "based on " + format_count(prediction.run_count, "run");
  switch (prediction.basis) {
    case PredictionBasis::own_class:
      return runs + " of this class";
    case PredictionBasis::fewer_attributes:
      return runs + " of this class with fewer matching attributes";
    case PredictionBasis::other_steps:
      return runs + " of other steps of the workflow, as this step is new";
    case PredictionBasis::other_jobs:
      return runs + " of the user's other jobs, as this class is new";
    case PredictionBasis::prior:
      return "based on typical usage at other sites, as the user has no comparable runs";
  }
  return {};
}

}  // namespace

std::string_view describe_reason(NoPredictionReason reason) {
  using enum NoPredictionReason;
  switch (reason) {
    case larger_request:
      return "the request is larger than that of any of these runs";
    case recent_oom_kill:
      return "the same job recently ran out of memory";
    case too_few_runs:
      return "too few runs finished with a known peak";
    case few_dispersed_peaks:
      return "the peaks are too few and vary too much";
    case too_many_running_jobs:
      return "far more jobs are running than have finished, and the first to finish may use the least memory";
    case peak_near_request:
      return "a similar run used all or nearly all of this request, so the required memory is unknown";
    case too_few_runs_for_baseline:
      return "the selected predictor requires more runs, or runs with input sizes";
    case too_few_runs_for_hard_limit:
      return "too few successful runs to set a hard limit";
    case dispersed_peaks_for_hard_limit:
      return "the peaks vary too much to set a hard limit";
    case multiple_of_usual_request:
      return "the request is 2 or 3 times the usual request, which suggests a retry";
  }
  return {};
}

std::vector<std::string> format_prediction(const Prediction& prediction, LimitMode limit_mode) {
  std::vector<std::string> lines{describe_basis(prediction)};
  const auto no_prediction_reason = !prediction.no_prediction_reason && limit_mode == LimitMode::hard
                                        ? prediction.no_hard_limit_reason
                                        : prediction.no_prediction_reason;
  if (no_prediction_reason) lines.emplace_back(describe_reason(*no_prediction_reason));
  if (prediction.max_peak) lines.push_back("the most similar runs used up to " + to_string(*prediction.max_peak));

  const auto& memory = limit_mode == LimitMode::lend ? prediction.memory_if_lent : prediction.memory_if_hard;
  if (memory && prediction.expected_peak) {
    lines.push_back(std::format("the expected peak is {}; the job borrows what it uses above {}",
                                to_string(*prediction.expected_peak), to_string(*memory)));
  } else if (memory && prediction.probability_if_hard) {
    lines.push_back(std::format("{} best balances savings and risk: the job exceeds it with a probability of {:.2g}%",
                                to_string(*memory), 100 * *prediction.probability_if_hard));
  } else if (!memory && !no_prediction_reason) {
    lines.emplace_back("no smaller size saves enough to justify its risk");
  }
  if (prediction.mean_cpus) {
    lines.push_back(std::format("{} {:.2f} CPUs on average",
                                prediction.cpus_if_lent ? "the job is expected to use" : "recent runs used",
                                *prediction.mean_cpus));
  }
  return lines;
}

}  // namespace snugjob
