// Estimates the minimum CPU count that keeps a job's slowdown within a bound.
//
// Accounting reports only a job's mean CPU usage m. In the worst case it ran at its maximum parallelism w for m/w of
// its run time and was otherwise idle, so k CPUs slow it down by m/k - m/w. w is the requested CPU count, unless the
// guard's CPU profile shows a lower peak.
#pragma once

#include <optional>

#include "core/predict/prediction.hpp"

namespace snugjob {

struct PredictionContext;

// Sets mean_cpus, peak_cpus and min_cpus in prediction, from recent runs that requested the same CPU count.
void predict_cpu_usage(const PredictionContext& context, const PredictionQuery& query, Prediction& prediction);

// Returns the minimum total CPU count that slows the recent runs, taken together, by at most max_slowdown. The result
// is at least prediction.min_cpus and at most requested_cpus; nullopt if prediction.mean_cpus is unset.
std::optional<Cpus> compute_required_cpus(const Prediction& prediction, Cpus requested_cpus, double max_slowdown);

}  // namespace snugjob
