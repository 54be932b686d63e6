// The reservation of a job whose resources are lent. A reservation that is too small costs waiting time, never the job.
#pragma once

#include "core/predict/usage_estimator.hpp"

namespace snugjob {

// Sets the members of `prediction` that apply under LimitMode::lend.
void predict_lent_reservation(const UsageEstimate& estimate, const PredictionQuery& query, Prediction& prediction);

}  // namespace snugjob
