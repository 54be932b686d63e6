// A submitted job: its owner, script and resource request.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/job/request.hpp"

namespace snugjob {

enum class Scheduler { slurm, lsf };

// Hints that the user passes in environment variables.
struct Hints {
  std::string job_class;                    // SNUGJOB_CLASS
  std::optional<std::int64_t> input_bytes;  // SNUGJOB_INPUT_BYTES
  std::string attributes;                   // SNUGJOB_ATTRIBUTES: comma-separated, most significant first

  bool operator==(const Hints&) const = default;
};

// The fields that determine a job's class. Accounting stores them too, so finished jobs and submissions classify alike.
struct JobIdentity {
  std::string user;
  std::string name;
  std::string comment;
  Hints hints;

  bool operator==(const JobIdentity&) const = default;
};

struct Job {
  Scheduler scheduler = Scheduler::slurm;
  JobIdentity identity;
  std::string account;
  std::string_view script;  // or the command line; owned by the caller
  Request request;
  std::int64_t array_size = 1;
  std::optional<bool> requeue;  // unset: the cluster's default
  bool interactive = false;
  bool heterogeneous = false;
  bool has_licenses = false;
  bool has_deadline = false;
  bool rewritable = true;               // false: fit can be checked, but snugjob cannot edit this form of request
  bool opted_out = false;               // SNUGJOB=off
  bool uses_gpus_per_node = false;      // uses --gpus-per-node, which newer Slurm rejects together with --gres=gpu
  bool has_step_cpus_variable = false;  // SRUN_CPUS_PER_TASK is in the environment
  bool has_starter = false;             // on LSF: the job starter will monitor it and every job on its host
  bool has_fixed_run_limit = false;     // on LSF: its run limit cannot be extended by the time that it is paused
  bool is_update = false;               // an update of a pending job; `request` holds only the changed fields
};

// Applies one "NAME=value" `entry` of the submitter's environment to `job`. Ignores variables other than SNUGJOB*.
void apply_environment_entry(std::string_view entry, Job& job);

}  // namespace snugjob
