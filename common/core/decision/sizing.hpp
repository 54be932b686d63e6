// Turns a prediction into the memory and CPUs that an eligible job reserves.
#pragma once

#include <optional>

#include "core/decision/decision.hpp"
#include "core/decision/eligibility.hpp"
#include "core/fit/lowering_limits.hpp"

namespace snugjob {

// The inputs for sizing one job.
struct SizingContext {
  const ClassifiedJob& classified;
  const Policy& policy;
  const Catalog& catalog;
  std::optional<MemoryRequest> memory;  // as requested, or the partition's default
  bool has_model = false;
  bool is_model_skipped = false;
  const Stamp* previous_stamp = nullptr;  // set only when a pending job is resized
  SiteMinimums site_minimums;             // set only if there is a prediction
};

// Whether the guard lets the job run on its requested CPUs, and see their count, if its CPU reservation is lowered.
bool lends_cpus(Scheduler scheduler, LimitMode limit_mode);

// The query for the model. `decision` must have its class, limit mode, unprotected reason and requested amounts.
PredictionQuery make_prediction_query(const SizingContext& context, const Decision& decision);

// Whether the job is protected, or the policy allows it to be lowered although it is not.
bool may_lower_memory(const SizingContext& context, const Decision& decision);

// Sets decision.memory.recommended if a smaller size exists, and returns the reason for the result.
Reason size_memory(const SizingContext& context, Decision& decision);

// The same for decision.cpus. Call it after size_memory(), since MaxMemPerCPU ties the CPUs to the memory.
Reason size_cpus(const SizingContext& context, Decision& decision);

// Converts the recommended totals to new_memory and new_cpus_per_task, unless the lowered request would not fit.
void apply_sizes(const SizingContext& context, Decision& decision);

}  // namespace snugjob
