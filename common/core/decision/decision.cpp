#include "core/decision/decision.hpp"

#include <algorithm>

#include "core/decision/eligibility.hpp"
#include "core/decision/placement.hpp"
#include "core/decision/sizing.hpp"
#include "core/fit/effective_request.hpp"

namespace snugjob {
namespace {

std::string_view get_engine_cap_hint(Engine engine) {
  if (engine == Engine::nextflow)
    return "Nextflow keeps retries within the largest node if process.resourceLimits is set";
  if (engine == Engine::snakemake)
    return "cap a Snakemake rule's retries with min() in its resources, or with --set-resources";
  return engine == Engine::toil ? "Toil keeps requests within the largest node if --maxMemory and --maxCores are set"
                                : "";
}

void apply_fit_policy(const Job& job, const Policy& policy, const Catalog& catalog, bool is_catalog_stale,
                      Decision& decision) {
  if (policy.fit == Mode::off) return;
  std::optional<Request> partial_request;
  if (job.is_update) partial_request.emplace(job.request).partial = true;
  const Request& request = partial_request ? *partial_request : job.request;
  decision.fit = check_fit(request, catalog);
  if (decision.fit != Fit::never) return;
  decision.rejection = build_rejection(request, catalog);
  decision.rejected = policy.fit == Mode::enforce && !is_catalog_stale;
  const std::string_view hint = get_engine_cap_hint(decision.job_class.engine);
  if (!hint.empty()) decision.rejection->hints.emplace_back(hint);
}

// The requested memory, else the partitions' default, but only if all `partitions` have the same default.
std::optional<MemoryRequest> resolve_memory_request(const Request& request,
                                                    const std::vector<const Partition*>& partitions) {
  if (partitions.empty()) return request.memory;
  const auto memory = get_effective_memory(request, *partitions.front());
  const auto has_same_memory = [&](const Partition* partition) {
    return get_effective_memory(request, *partition) == memory;
  };
  return std::ranges::all_of(partitions, has_same_memory) ? memory : std::nullopt;
}

std::optional<Stamp> make_stamp(const SizingContext& context, const Decision& decision) {
  const Job& job = context.classified.job;
  const bool resizable =
      context.policy.memory.mode == Mode::enforce && context.memory && context.memory->per != Per::gpu &&
      decision.memory.reason != Reason::retry &&
      // The evidence may arrive while the job is pending.
      (may_lower_memory(context, decision) || decision.unprotected_reason == UnprotectedReason::no_evidence);
  const bool enforcing = context.policy.memory.mode == Mode::enforce || context.policy.cpu.mode == Mode::enforce;
  if (!resizable && !decision.new_cpus_per_task && (!enforcing || job.identity.hints == Hints{})) return {};
  // A step with fixed amounts needs the whole request, should the job be resized under a hard limit.
  const ScriptInfo& script = context.classified.script;
  const MiB min_memory = script.has_fixed_step_resources ? decision.memory.requested.value_or(MiB{}) : script.java_heap;
  return Stamp{.requested_memory = context.memory,
               .granted_memory = decision.new_memory ? std::optional(decision.new_memory->amount) : std::nullopt,
               .requested_cpus = decision.adds_cpus_to_task ? *decision.new_min_cpus_per_node
                                                            : job.request.cpus_per_task.value_or(Cpus{1}),
               .granted_cpus = decision.new_cpus_per_task,
               .limit_mode = decision.limit_mode,
               .resizable = resizable,
               .min_memory = min_memory,
               .reason = decision.memory.reason,
               .hints = job.identity.hints,
               .owner_allows_requeue = job.requeue.value_or(false)};
}

Decision make_decision(const Job& job, const Policy& policy, const Catalog& catalog, const Model* model,
                       DecisionOptions options, const Stamp* previous_stamp) {
  Decision decision{.job_class =
                        options.job_class != nullptr ? *options.job_class : classify_job(job.identity, policy.classes)};
  apply_fit_policy(job, policy, catalog, options.is_catalog_stale, decision);

  ScriptInfo script;
  if (previous_stamp != nullptr) {
    script.java_heap = previous_stamp->min_memory;
  } else if (decision.fit != Fit::never && !job.script.empty()) {
    script = scan_script(job.script.substr(0, max_script_bytes));
  }
  const ClassifiedJob classified{job, decision.job_class, script,
                                 catalog.find_partitions(job.request).value_or(std::vector<const Partition*>{}),
                                 options.lending_evidence};
  SizingContext context{classified,       policy,
                        catalog,          resolve_memory_request(job.request, classified.partitions),
                        model != nullptr, options.is_model_skipped,
                        previous_stamp};
  if (context.memory) decision.memory.requested = get_total_memory(job.request, *context.memory);
  decision.cpus.requested = get_cpu_count(job.request);
  if (const auto reason = decision.fit == Fit::never ? Reason::never_fits : get_exemption_reason(classified, policy)) {
    decision.memory.reason = decision.cpus.reason = *reason;
    return decision;
  }

  decision.limit_mode = is_guarded(classified, policy) ? LimitMode::lend : LimitMode::hard;
  decision.unprotected_reason = get_unprotected_reason(classified, policy);
  // The job borrows under the guard, and the site accepts what its pause would cost.
  if (decision.unprotected_reason &&
      std::ranges::contains(policy.memory.unprotected.causes, *decision.unprotected_reason))
    decision.unprotected_reason.reset();
  if (model != nullptr) decision.prediction = model->predict(make_prediction_query(context, decision));
  if (decision.prediction) context.site_minimums = find_site_minimums(job.request, catalog);
  decision.memory.reason = size_memory(context, decision);
  decision.memory.reason = preserve_placement(context, decision);
  decision.cpus.reason = size_cpus(context, decision);
  apply_sizes(context, decision);
  if (!decision.new_memory) decision.new_min_cpus_per_node.reset();
  decision.adds_cpus_to_task = decision.new_min_cpus_per_node && catalog.adds_cpus_to_task;
  decision.stamp = make_stamp(context, decision);
  return decision;
}

}  // namespace

Decision decide_job(const Job& job, const Policy& policy, const Catalog& catalog, const Model* model,
                    DecisionOptions options) {
  return make_decision(job, policy, catalog, model, options, nullptr);
}

Decision decide_pending_job(Job job, const Stamp& stamp, const Policy& policy, const Catalog& catalog,
                            const Model* model, DecisionOptions options) {
  job.identity.hints = stamp.hints;
  job.request.memory = stamp.requested_memory;
  job.request.cpus_per_task = stamp.requested_cpus;
  return make_decision(job, policy, catalog, model, options, &stamp);
}

}  // namespace snugjob
