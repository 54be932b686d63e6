// The site's policy: which features are enabled, and for which jobs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/units.hpp"
#include "core/classify/job_class.hpp"
#include "core/decision/unprotected_reason.hpp"
#include "core/job/job.hpp"
#include "core/predict/prediction.hpp"

namespace snugjob {

enum class Mode { off, observe, enforce };

// A job matches if it matches any entry of any list.
struct JobFilter {
  bool match_all = false;
  std::vector<std::string> partitions;
  std::vector<std::string> accounts;
  std::vector<std::string> users;
  std::vector<std::string> engines;
  std::vector<UnprotectedReason> causes;  // only in MemoryPolicy::unprotected; all of a job's causes must be listed

  bool operator==(const JobFilter&) const = default;
};

struct MemoryPolicy {
  Mode mode = Mode::enforce;
  JobFilter guarded;             // jobs whose nodes have the guard
  JobFilter unprotected;         // jobs that may be lowered although they are not protected
  MiB floor{128};                // minimum reservation per node
  double min_gain_fraction = 0;  // of the request; a smaller reduction is skipped
  double max_cut_fraction = 1;   // of the request; caps the reduction
};

struct CpuPolicy {
  Mode mode = Mode::observe;
  double slowdown = 0.1;
  std::vector<std::string> export_as;  // environment variables set to the lowered CPU count
};

// Which jobs are lowered. The fit check applies to all jobs.
struct Rollout {
  JobFilter include{.match_all = true};
  JobFilter exclude;
  double fraction = 1;  // of each user's classes; the rest are the control group
};

// Where the circuit breaker has suspended lowering.
struct Suspensions {
  bool cluster_wide = false;
  std::vector<std::string> partitions;
  std::vector<std::uint64_t> class_hashes;  // of hash_user_class()
};

struct Policy {
  Mode fit = Mode::enforce;
  MemoryPolicy memory;
  CpuPolicy cpu;
  Rollout rollout;
  ClassRules classes;
  PredictorOptions predictor;
  Suspensions suspensions;
  // AdminComment must stay readable to that tool. If unset, the hook assumes so where EpilogSlurmctld is set.
  std::optional<bool> has_job_defense_shield;
};

}  // namespace snugjob
