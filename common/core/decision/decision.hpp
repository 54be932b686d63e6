// The per-job decision shared by the plugin, the esub, `explain`, `sync` and `replay`.
#pragma once

#include <optional>

#include "core/annotations/stamp.hpp"
#include "core/decision/lending_evidence.hpp"
#include "core/decision/policy.hpp"
#include "core/decision/unprotected_reason.hpp"
#include "core/fit/fit.hpp"
#include "core/fit/rejection.hpp"
#include "core/job/catalog.hpp"
#include "core/job/job.hpp"
#include "core/job/reason.hpp"
#include "core/predict/prediction.hpp"

namespace snugjob {

// The sizing result for one resource. Amounts are totals for the job.
template <typename Amount>
struct Sizing {
  Reason reason = Reason::switched_off;
  std::optional<Amount> requested;
  std::optional<Amount> recommended;  // below `requested`; applied only if `reason` is `lowered`

  [[nodiscard]] bool is_lowered() const { return reason == Reason::lowered; }
};

struct Decision {
  Fit fit = Fit::unknown;
  std::optional<Rejection> rejection;  // set if `fit` is `never`, even in observe mode
  bool rejected = false;

  JobClass job_class;
  std::optional<Prediction> prediction;
  std::optional<UnprotectedReason> unprotected_reason;  // unset for a protected job
  LimitMode limit_mode = LimitMode::hard;
  Sizing<MiB> memory;
  Sizing<Cpus> cpus;

  // Values to write into the job; unset if unchanged. Memory keeps its requested form (per node, per CPU...), so a
  // per-CPU amount can rise when the CPU count falls.
  std::optional<MemoryRequest> new_memory;
  std::optional<Cpus> new_cpus_per_task;
  std::optional<Cpus> new_min_cpus_per_node;  // what MaxMemPerCPU would have given the original request
  bool adds_cpus_to_task = false;             // new_min_cpus_per_node is the CPUs per task too; see Catalog
  std::optional<Stamp> stamp;                 // set if the job may be lowered, at submission or while pending
};

struct DecisionOptions {
  // `model` is null because the policy cannot lower this job, so the result names the policy instead of
  // Reason::no_model.
  bool is_model_skipped = false;
  // The cluster has changed since `catalog` was built, so a request that fits no node is reported but not rejected.
  bool is_catalog_stale = false;
  // Null if there is no running cluster to ask, and memory.guard is then taken at its word.
  const LendingEvidence* lending_evidence = nullptr;
  const JobClass* job_class = nullptr;  // set if the caller has already classified the job
};

// `model` may be null.
Decision decide_job(const Job& job, const Policy& policy, const Catalog& catalog, const Model* model,
                    DecisionOptions options = {});

// Like decide_job(), for a pending job that may already have been lowered: `stamp` supplies the script's properties and
// the original request. Only memory is resized; the result keeps the CPUs already granted. If `new_memory` is unset,
// the job should get its originally requested memory.
Decision decide_pending_job(Job job, const Stamp& stamp, const Policy& policy, const Catalog& catalog,
                            const Model* model, DecisionOptions options = {});

}  // namespace snugjob
