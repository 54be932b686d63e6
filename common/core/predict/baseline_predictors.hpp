// Baselines: the predictors of spack-gantry and the Common Workflow Scheduler, implemented from their formulas.
#pragma once

#include "core/predict/predictor.hpp"

namespace snugjob {

// Sets memory_if_lent and memory_if_hard in prediction, or else no_prediction_reason.
void predict_baseline_memory(const PredictionContext& context, const PredictorOptions& options, Prediction& prediction);

}  // namespace snugjob
