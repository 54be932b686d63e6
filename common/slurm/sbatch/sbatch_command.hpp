// Parses an sbatch, srun or salloc command line into the jobs that it would submit.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/job/job.hpp"
#include "slurm/slurm_conf.hpp"

namespace snugjob::slurm {

struct Submission {
  std::vector<Job> components;                // several for a heterogeneous job; the caller sets their user
  std::vector<std::string> warnings;          // about unknown options or an unreadable script
  std::shared_ptr<const std::string> script;  // owns the text that each Job::script views
};

// `tokens` begins with the command name. `environment` holds the submitter's "NAME=value" entries.
Submission parse_submission(const std::vector<std::string>& tokens, const std::vector<std::string>& environment,
                            const FileReader& read);

}  // namespace snugjob::slurm
