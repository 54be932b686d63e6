// Predicts the probability that a job exceeds each candidate size. One hidden layer, fitted by etc/tools/fit_risk.
#pragma once

#include "core/predict/features.hpp"

namespace snugjob {

struct RiskNetwork {
  static constexpr std::size_t unit_count = 16;

  struct HiddenUnit {
    std::array<float, Features::job_feature_count> job_weights;
    std::array<float, Features::candidate_feature_count> candidate_weights;
    float bias;
    float output_weight;
  };

  std::array<HiddenUnit, unit_count> units;
  float bias;
};

using Activations = std::array<CandidateArray, RiskNetwork::unit_count>;

extern const RiskNetwork default_network;

// Writes the hidden units' values to activations, for backpropagation.
CandidateArray predict_exceedance_probabilities(const RiskNetwork& network, const Features& features,
                                                Activations& activations);

}  // namespace snugjob
