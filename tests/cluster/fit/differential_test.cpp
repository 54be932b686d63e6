// Compares the fit check with what a real slurmctld does with the same jobs. The benchmark sets SNUGJOB_FIRST_SEED and
// SNUGJOB_CLUSTERS, the number of clusters of 1,000 jobs.

#include <algorithm>
#include <cstdlib>
#include <format>
#include <map>
#include <print>

#include "cluster/fit/option_grid.hpp"
#include "cluster/fit/trial_cluster.hpp"
#include "support/checks.hpp"

using namespace snugjob;
using namespace snugjob::testing;

BOOST_AUTO_TEST_SUITE(differential)

struct Trial {
  std::size_t case_index;
  Arguments job;
  std::string hook_rejection;
  std::string explain_rejection;
  std::optional<std::size_t> other_case_index;  // the case whose partition or account a suggestion uses
  SlurmOutcome outcome;
};

// Trials that share no case, and so can be submitted together.
using Batch = std::vector<Trial>;

struct TrialCounts {
  int started = 0;
  int wrongly_rejected = 0;
  int invalid = 0;        // sbatch itself refuses the options
  int awaiting_node = 0;  // accepted and not started, in a partition that a larger node may join
  int never_started = 0;
  int rejected_by_hook = 0;
  int rejected_by_explain = 0;
  int left_pending = 0;  // neither the hook nor Slurm refuses the job
  int without_suggestion = 0;
  int suggestions_tried = 0;
  int suggestions_started = 0;
};

std::optional<std::int64_t> get_environment_integer(const char* name) {
  const char* const value = std::getenv(name);
  if (value == nullptr) return {};
  return std::stoll(value);
}

// The text after each "try:" and "or:".
std::vector<std::string> list_suggestions(const std::string& rejection) {
  std::vector<std::string> suggestions;
  for (const std::string& line : split_tokens(rejection, "\n")) {
    if (line.contains("  try: ") || line.contains("  or: "))
      suggestions.emplace_back(trim(line.substr(line.find(':', line.find("  ")) + 1)));
  }
  return suggestions;
}

// Follows a suggestion such as "--mem=4G without --mem-per-cpu and any gpu", as a user would.
Arguments apply_suggestion(Arguments job, const std::string& suggestion) {
  const std::size_t removal_position = std::min(suggestion.size(), suggestion.find("without "));
  const std::string removals = suggestion.substr(removal_position);
  const Arguments removed_names = split_tokens(removals, " ,");
  std::erase_if(job, [&](const std::string& option) {
    const bool is_gpu_option = option.contains("gpu");
    return std::ranges::contains(removed_names, split_once(option, '=').first) ||
           (is_gpu_option && removals.contains("any gpu"));
  });
  job.append_range(split_tokens(suggestion.substr(0, removal_position)));
  return job;
}

class ClusterComparison {
 public:
  ClusterComparison(RandomCluster random_cluster, TrialCounts& counts)
      : random_cluster_(std::move(random_cluster)), cluster_(random_cluster_), counts_(counts) {}

  void run() {
    std::vector<Batch> batches = check_jobs();
    for (Batch& batch : batches) {
      try_batch(batch);
      for (const Trial& trial : batch) count_trial(trial);
    }
    for (Batch& batch : suggestion_batches_) {
      try_batch(batch);
      for (const Trial& trial : batch) {
        ++counts_.suggestions_tried;
        counts_.suggestions_started += trial.outcome.has_started ? 1 : 0;
        if (!trial.outcome.has_started) std::println("{}", format_trial("SUGGESTION FAILED", trial));
      }
    }
  }

 private:
  std::vector<Batch> check_jobs() const {
    std::vector<Batch> batches(random_cluster_.cases.front().jobs.size());
    for (std::size_t case_index = 0; case_index < random_cluster_.cases.size(); ++case_index) {
      for (std::size_t index = 0; index < batches.size(); ++index) {
        const Arguments& job = random_cluster_.cases[case_index].jobs[index];
        batches[index].push_back(
            {case_index, job, cluster_.get_hook_rejection(job), cluster_.get_explain_rejection(job)});
      }
    }
    for (const Batch& batch : batches)
      BOOST_TEST(cluster_.get_explain_command_rejection(batch.back().job) == batch.back().explain_rejection);
    return batches;
  }

  void try_batch(Batch& batch) {
    std::vector<Arguments> jobs;
    for (const Trial& trial : batch) jobs.push_back(trial.job);
    const std::vector<SlurmOutcome> outcomes = cluster_.try_jobs(jobs);
    for (std::size_t index = 0; index < batch.size(); ++index) batch[index].outcome = outcomes[index];
  }

  void count_trial(const Trial& trial) {
    const bool is_rejected = !trial.hook_rejection.empty() || !trial.explain_rejection.empty();
    const std::string& message = trial.outcome.message;
    if (trial.outcome.has_started) {
      ++counts_.started;
      counts_.wrongly_rejected += is_rejected ? 1 : 0;
      BOOST_TEST(!is_rejected, format_trial("WRONGLY REJECTED", trial));
    } else if (!message.contains("PENDING") && !message.contains("Batch job submission failed")) {
      ++counts_.invalid;
    } else if (!is_rejected && random_cluster_.cases[trial.case_index].has_dynamic_nodes) {
      ++counts_.awaiting_node;
    } else {
      ++counts_.never_started;
      counts_.rejected_by_hook += trial.hook_rejection.empty() ? 0 : 1;
      counts_.rejected_by_explain += trial.explain_rejection.empty() ? 0 : 1;
      counts_.left_pending += trial.hook_rejection.empty() && message.contains("PENDING") ? 1 : 0;
      if (trial.hook_rejection.empty() || trial.explain_rejection.empty())
        std::println("{}", format_trial("MISSED", trial));
      enqueue_suggestion(trial);
    }
  }

  // Takes the job's suggestions in turn. Nearly all that name a partition or an account name those of the first cases,
  // so they are passed over once those cases are in as many batches as they have jobs.
  void enqueue_suggestion(const Trial& trial) {
    const std::vector<std::string> suggestions = list_suggestions(trial.hook_rejection);
    counts_.without_suggestion += !trial.hook_rejection.empty() && suggestions.empty() ? 1 : 0;
    for (std::size_t offset = 0; offset < suggestions.size(); ++offset) {
      const std::string& suggestion = suggestions[(counts_.never_started + offset) % suggestions.size()];
      const std::size_t other_index = find_named_case(suggestion).value_or(trial.case_index);
      const std::size_t batch_index = std::max(batch_counts_[trial.case_index], batch_counts_[other_index]);
      if (other_index != trial.case_index && batch_index >= random_cluster_.cases.front().jobs.size()) continue;
      batch_counts_[trial.case_index] = batch_counts_[other_index] = batch_index + 1;
      suggestion_batches_.resize(std::max(suggestion_batches_.size(), batch_index + 1));
      suggestion_batches_[batch_index].push_back(
          {trial.case_index, apply_suggestion(trial.job, suggestion), trial.hook_rejection, "", other_index});
      return;
    }
  }

  static std::optional<std::size_t> find_named_case(std::string_view suggestion) {
    if (!suggestion.starts_with("--partition=p") && !suggestion.starts_with("--account=a")) return {};
    return parse_integer(split_once(split_once(suggestion, '=').second.substr(1), '_').first);
  }

  [[nodiscard]] std::string format_case(std::size_t index) const {
    const IsolatedCase& isolated_case = random_cluster_.cases[index];
    return isolated_case.slurm_conf + isolated_case.sacctmgr_commands + isolated_case.scontrol_commands;
  }

  [[nodiscard]] std::string format_trial(std::string_view title, const Trial& trial) const {
    const std::size_t other_index = trial.other_case_index.value_or(trial.case_index);
    return std::format("{}: sbatch {}\n{}{}{}Slurm: {}{}{}", title, join(trial.job, " "),
                       random_cluster_.settings.substr(random_cluster_.settings.find("Select")),
                       format_case(trial.case_index), other_index != trial.case_index ? format_case(other_index) : "",
                       trial.outcome.message, trial.hook_rejection, trial.explain_rejection);
  }

  RandomCluster random_cluster_;
  TrialCluster cluster_;
  TrialCounts& counts_;
  std::vector<Batch> suggestion_batches_;
  std::map<std::size_t, std::size_t> batch_counts_;  // by case index: the suggestion batches that it is busy for
};

// `make_cluster` takes a seed, a number of cases and a number of jobs for each.
void compare_with_slurm(const std::function<RandomCluster(std::uint64_t, int, int)>& make_cluster,
                        double min_rejected_fraction) {
  const auto cluster_count = get_environment_integer("SNUGJOB_CLUSTERS");
  const std::int64_t first_seed = get_environment_integer("SNUGJOB_FIRST_SEED").value_or(1);
  TrialCounts counts;
  for (std::int64_t seed = first_seed; seed < first_seed + cluster_count.value_or(1); ++seed) {
    ClusterComparison(make_cluster(seed, cluster_count ? 100 : 60, cluster_count ? 10 : 4), counts).run();
    std::println(
        "Up to seed {}: {} jobs started, {} of them rejected. Of {} that never start, the hook rejected {} and explain "
        "{}; {} were left pending. {} rejections had no suggestion, and {} of {} suggestions started. {} jobs were "
        "invalid, and {} wait for a dynamic node.",
        seed, counts.started, counts.wrongly_rejected, counts.never_started, counts.rejected_by_hook,
        counts.rejected_by_explain, counts.left_pending, counts.without_suggestion, counts.suggestions_started,
        counts.suggestions_tried, counts.invalid, counts.awaiting_node);
    std::fflush(stdout);
  }
  BOOST_TEST(counts.started > 25);
  BOOST_TEST(counts.suggestions_tried > 25);
  BOOST_TEST(counts.rejected_by_hook >= min_rejected_fraction * counts.never_started);
  BOOST_TEST(counts.rejected_by_explain >= min_rejected_fraction * counts.never_started);
  BOOST_TEST(counts.left_pending <= 0.1 * counts.never_started);
  BOOST_TEST(counts.suggestions_started >= 0.8 * counts.suggestions_tried);
}

BOOST_AUTO_TEST_CASE(random_nodes_and_partitions) {
  compare_with_slurm([](auto... arguments) { return make_random_cluster(arguments...); }, 0.95);
}

BOOST_AUTO_TEST_CASE(random_site_policy) {
  compare_with_slurm([](auto... arguments) { return make_random_cluster(arguments..., true); }, 0.9);
}

// Many of its jobs have contradictory options, which some releases of Slurm refuse and others resolve.
BOOST_AUTO_TEST_CASE(option_grid) { compare_with_slurm(make_grid_cluster, 0.5); }

BOOST_AUTO_TEST_SUITE_END()
