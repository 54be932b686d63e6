#include "core/predict/risk_network.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace snugjob {

namespace {

// Uses explicit 4-float vectors: otherwise GCC vectorises the caller's loop instead, which is four times slower.
[[gnu::always_inline]] inline void add_scaled(CandidateArray& sum, float weight, const CandidateArray& values) {
  using Float4 = float __attribute__((vector_size(16)));
  using Float4Array = std::array<Float4, candidate_count / 4>;
  auto total = std::bit_cast<Float4Array>(sum);
  const auto addend = std::bit_cast<Float4Array>(values);
#pragma GCC unroll 4
  for (std::size_t index = 0; index < total.size(); ++index) total[index] += weight * addend[index];
  sum = std::bit_cast<CandidateArray>(total);
}

}  // namespace

const RiskNetwork default_network{
#include "core/predict/risk_weights.inc"
};

CandidateArray predict_exceedance_probabilities(const RiskNetwork& network, const Features& features,
                                                Activations& activations) {
  for (std::size_t index = 0; index < RiskNetwork::unit_count; ++index) {
    const RiskNetwork::HiddenUnit& unit = network.units[index];
    CandidateArray sum;
    sum.fill(
        std::inner_product(unit.job_weights.begin(), unit.job_weights.end(), features.job_features.begin(), unit.bias));
    for (std::size_t input = 0; input < Features::candidate_feature_count; ++input)
      add_scaled(sum, unit.candidate_weights[input], features.candidate_features[input]);
    for (std::size_t candidate = 0; candidate < candidate_count; ++candidate)
      activations[index][candidate] = std::max(sum[candidate], 0.0F);
  }
  CandidateArray outputs;
  outputs.fill(network.bias);
  for (std::size_t index = 0; index < RiskNetwork::unit_count; ++index)
    add_scaled(outputs, network.units[index].output_weight, activations[index]);
  for (float& value : outputs) value = 1 / (1 + std::exp(-value));
  return outputs;
}

}  // namespace snugjob
