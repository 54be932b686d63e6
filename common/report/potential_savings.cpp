#include "report/potential_savings.hpp"

#include <algorithm>

namespace snugjob {
namespace {

// Of the sample, so that one class cannot displace all others.
constexpr std::size_t min_sampled_class_count = 10;

struct SavedFraction {
  double saved = 0;
  double wasted = 0;

  [[nodiscard]] double apply_to(double total_waste) const { return wasted > 0 ? saved * (total_waste / wasted) : 0; }
};

// A site that lowers every job without the guard keeps its hard limits.
Policy open_policy(const Policy& configured) {
  Policy policy = make_replay_policy(configured, LimitMode::lend);
  if (configured.memory.unprotected.match_all) policy.memory.guarded = configured.memory.guarded;
  return policy;
}

}  // namespace

void PotentialSavingsEstimator::add_job(const CountedJob& counted_job, std::uint64_t class_hash, bool is_in_period) {
  const auto& exclusion = counted_job.exclusion;
  const bool counts_memory = is_in_period && exclusion && is_excluded_by_site(*exclusion);
  const bool is_eligible = !exclusion || is_excluded_by_site(*exclusion) || is_treated_reason(exclusion->reason);
  const auto cpus = is_in_period && is_eligible && !counted_job.has_lowered_cpus ? counted_job.cpus : std::nullopt;
  if (is_in_period && exclusion) accumulate_job(counted_job, result_.exclusions[*exclusion].usage);
  if (cpus) idle_core_hours_ += cpus->requested - cpus->used;
  if (class_hash <= max_class_hash_)
    add_to_sample({counted_job.job, class_hash, counts_memory ? exclusion : std::nullopt, cpus.has_value()},
                  is_in_period);
}

void PotentialSavingsEstimator::add_to_sample(SampledJob sampled, bool is_in_period) {
  if (++counts_by_class_[sampled.class_hash].at(is_in_period ? 1 : 0) > max_sample_size_ / min_sampled_class_count) {
    result_.is_sampled = true;
    return;
  }
  sampled.job.submit_time = std::min(sampled.job.submit_time, sampled.job.start_time);
  sample_.push_back(std::move(sampled));
  while (sample_.size() > max_sample_size_) {
    result_.is_sampled = true;
    max_class_hash_ -= max_class_hash_ / 4;
    std::erase_if(sample_, [&](const SampledJob& entry) { return entry.class_hash > max_class_hash_; });
    std::erase_if(counts_by_class_, [&](const auto& entry) { return entry.first > max_class_hash_; });
  }
}

PotentialSavings PotentialSavingsEstimator::estimate(ReplaySettings settings, const Catalog& catalog) && {
  const auto counts_memory = [](const SampledJob& sampled) { return sampled.exclusion.has_value(); };
  const bool may_save_cpus = idle_core_hours_ > 0 && settings.policy.cpu.mode != Mode::enforce;
  if (!may_save_cpus && std::ranges::none_of(sample_, counts_memory)) return std::move(result_);

  std::ranges::stable_sort(sample_, {}, [](const SampledJob& sampled) { return sampled.job.submit_time; });
  JobList jobs;
  std::vector<std::pair<std::optional<Exclusion>, bool>> roles;
  for (; !sample_.empty(); sample_.pop_front()) {
    jobs.push_back(std::move(sample_.front().job));
    roles.emplace_back(sample_.front().exclusion, sample_.front().counts_cpus);
  }
  settings.policy = open_policy(settings.policy);
  const std::vector<Allocation> allocations = replay_jobs(jobs, settings);

  std::map<Exclusion, SavedFraction> memory_fractions;
  SavedFraction cpu_fraction;
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    const auto& [exclusion, counts_cpus] = roles[index];
    if (const auto memory = compute_memory_hours(jobs[index], allocations[index]); memory && exclusion) {
      memory_fractions[*exclusion].saved += compute_saved_gib_hours(jobs[index], *memory, catalog);
      memory_fractions[*exclusion].wasted += memory->requested - memory->used;
    }
    if (const auto cpus = compute_cpu_hours(jobs[index], allocations[index]); cpus && counts_cpus) {
      cpu_fraction.saved += cpus->get_saved();
      cpu_fraction.wasted += cpus->requested - cpus->used;
    }
  }
  for (auto& [exclusion, excluded] : result_.exclusions)
    excluded.potential_gib_hours = memory_fractions[exclusion].apply_to(excluded.usage.get_unused_gib_hours());
  result_.core_hours = cpu_fraction.apply_to(idle_core_hours_);
  return std::move(result_);
}

}  // namespace snugjob
