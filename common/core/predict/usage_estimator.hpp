// Estimates a job's memory and CPU usage, for jobs whose resources are lent.
//
// What delays jobs on a node is the sum of their usage, so the estimate is a mean and not an upper bound. It has three
// levels, each the prior of the next: the shipped prior, the user's other jobs, and the runs of the job's own class.
#pragma once

#include <optional>

#include "core/predict/predictor.hpp"

namespace snugjob {

// The usage of jobs without a history, weighted by run time. Fitted by etc/tools/fit_risk.
struct UsagePrior {
  float peak_fraction;  // of the requested memory
  float cpu_fraction;   // of the requested CPUs other than the first
};

extern const UsagePrior default_prior;

struct UsageEstimate {
  double peak_mib = 0;
  double mean_to_peak_ratio = 0;    // of memory over the run time
  std::optional<double> mean_cpus;  // unset if the user's runs were recorded without their CPU usage
  double peak_cpus = 0;
  double run_seconds = 0;
  PredictionBasis basis = PredictionBasis::prior;  // the most specific level that has runs
  std::int64_t run_count = 0;                      // of that level
};

// context.class_stats may have no runs. The user's other jobs are read from `predictor` only if they affect the result.
UsageEstimate estimate_usage(const Predictor& predictor, const PredictionContext& context,
                             const PredictionQuery& query);

}  // namespace snugjob
