// Extracts the risk network's inputs: candidate memory sizes, and how each compares with past peaks.
// Memory is in log2(MiB) throughout, so that weights fitted on small jobs generalise to large ones.
#pragma once

#include <array>
#include <optional>

#include "core/predict/predictor.hpp"

namespace snugjob {

inline constexpr std::size_t candidate_count = 16;
using CandidateArray = std::array<float, candidate_count>;

struct Features {
  // Subsets of the class's runs: all, same request, the latest with the same request, same task, nearest input size.
  static constexpr std::size_t subset_count = 5;
  static constexpr std::size_t job_feature_count = 2 * subset_count + 10;
  static constexpr std::size_t candidate_feature_count = 3 * subset_count + 2;

  float floor_log2 = 0;         // maximum peak of the most similar runs
  CandidateArray sizes_log2{};  // ascending, from just above floor_log2 to below the request
  float expected_run_seconds = 1;
  std::array<float, job_feature_count> job_features{};
  std::array<CandidateArray, candidate_feature_count> candidate_features{};
};

// Returns nullopt if no peak is known, or the request is within min_margin_log2 of floor_log2 or below it.
std::optional<Features> extract_features(const PredictionContext& context);

}  // namespace snugjob
