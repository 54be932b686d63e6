// Estimates what lowering would save on the jobs that were left out, by replaying them with every job eligible.
#pragma once

#include <deque>
#include <limits>
#include <map>
#include <unordered_map>

#include "report/job_usage.hpp"

namespace snugjob {

struct ExcludedUsage {
  Usage usage;
  double potential_gib_hours = 0;  // 0 unless the site's settings or state caused the exclusion
};

struct PotentialSavings {
  std::map<Exclusion, ExcludedUsage> exclusions;
  double core_hours = 0;    // on jobs whose CPUs were not lowered
  bool is_sampled = false;  // the savings are extrapolated from some of the jobs
};

// A large history is sampled by job class, so that each replayed job has the earlier runs of its class. The sample
// gives the fraction of each exclusion's waste that is saved.
class PotentialSavingsEstimator {
 public:
  explicit PotentialSavingsEstimator(std::size_t max_sample_size = 100'000) : max_sample_size_(max_sample_size) {}

  // A job that is not `is_in_period` only trains the predictor.
  void add_job(const CountedJob& counted_job, std::uint64_t class_hash, bool is_in_period);

  // `settings` has the configured policy.
  PotentialSavings estimate(ReplaySettings settings, const Catalog& catalog) &&;

 private:
  struct SampledJob {
    FinishedJob job;
    std::uint64_t class_hash;
    std::optional<Exclusion> exclusion;  // set if its memory counts towards the potential savings
    bool counts_cpus;
  };

  void add_to_sample(SampledJob sampled, bool is_in_period);

  std::size_t max_sample_size_;
  std::uint64_t max_class_hash_ = std::numeric_limits<std::uint64_t>::max();
  std::deque<SampledJob> sample_;
  std::unordered_map<std::uint64_t, std::array<std::size_t, 2>> counts_by_class_;  // before and in the period
  double idle_core_hours_ = 0;
  PotentialSavings result_;
};

}  // namespace snugjob
