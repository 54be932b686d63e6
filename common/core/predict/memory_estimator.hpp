// The default memory predictor for hard limits: selects the size above the past peaks that has the lowest expected
// cost.
#pragma once

#include "core/predict/predictor.hpp"

namespace snugjob {

// Returns why the history in context is insufficient for a prediction, or nullopt if it is sufficient.
std::optional<NoPredictionReason> get_no_prediction_reason(const PredictionContext& context);

// Sets prediction.memory_if_hard and its probability, or the reason why there are none.
void predict_memory(const PredictionContext& context, const PredictionQuery& query, Prediction& prediction);

}  // namespace snugjob
