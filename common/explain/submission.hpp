// Computes the decision that the hook or the esub would make for a command line, without submitting it.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "config/config.hpp"
#include "explain/submission_explanation.hpp"

namespace snugjob {

struct SubmissionQuery {
  std::vector<std::string> command_line;  // of sbatch, srun, salloc, bsub or bmod
  std::string user;
  std::optional<std::string> slurm_conf;   // if set, only this file is read, and the controller is not queried
  const Catalog* slurm_catalog = nullptr;  // if set, is used instead of loading one, so that queries can share it

  // Requirements that sbatch and bsub options cannot express. If set, they replace those of the command line.
  std::optional<bool> preemptible;
  GpuTraits gpu;  // only stack, driver and targets
  std::optional<MiB> gpu_memory;
};

// Reads this process's environment and, for bsub, a script on standard input. Calls `warn` for each problem that does
// not prevent a decision.
SubmissionExplanation explain_submission(const SubmissionQuery& query, const Config& config,
                                         const std::function<void(const std::string&)>& warn);

}  // namespace snugjob
