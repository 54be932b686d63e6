// A real slurmctld configured as a RandomCluster, on which jobs are checked by snugjob and then tried without it.
#pragma once

#include "cluster/support/test_cluster.hpp"
#include "core/job/catalog.hpp"
#include "support/random_cluster.hpp"

namespace snugjob::testing {

struct SlurmOutcome {
  bool has_started = false;
  std::string message;  // sbatch's errors, or the reason for which the job is pending
};

// Jobs are sbatch options, and belong to alice.
class TrialCluster {
 public:
  explicit TrialCluster(const RandomCluster& random_cluster);

  // Each returns the rejection message, or "" if the job is accepted. The hook must be asked before try_jobs().
  [[nodiscard]] std::string get_hook_rejection(const Arguments& job) const;
  [[nodiscard]] std::string get_explain_command_rejection(const Arguments& job) const;
  // Runs the command's code in this process, on a catalog that is fetched only once.
  [[nodiscard]] std::string get_explain_rejection(const Arguments& job) const;

  // Submits `jobs` together with fit off, waits until both of Slurm's schedulers have tried them, and cancels them.
  std::vector<SlurmOutcome> try_jobs(const std::vector<Arguments>& jobs);

 private:
  void apply_commands(const RandomCluster& random_cluster) const;
  void turn_fit_off();

  TestCluster cluster_;
  Catalog catalog_;
  bool is_fit_off_ = false;
};

}  // namespace snugjob::testing
