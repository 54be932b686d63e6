#include "core/decision/sizing.hpp"

#include <algorithm>

#include "core/fit/lowering_limits.hpp"
#include "core/predict/cpu_estimator.hpp"

namespace snugjob {
namespace {

// The reason for a resource in `mode` when there is no model.
Reason get_no_model_reason(const SizingContext& context, Mode mode) {
  if (!context.is_model_skipped) return Reason::no_model;
  return mode == Mode::enforce ? Reason::unprotected : Reason::observed;
}

// The minimum CPUs per task that Slurm would not raise again to satisfy MaxMemPerCPU, and that meet MinTRESPerJob.
Cpus compute_min_cpus_per_task(const SizingContext& context, const Decision& decision) {
  const MiB memory =
      (decision.memory.is_lowered() ? decision.memory.recommended : decision.memory.requested).value_or(MiB{0});
  std::int64_t cpu_count = std::max<std::int64_t>(1, context.site_minimums.cpus.value);
  for (const Partition* partition : context.classified.partitions) {
    const auto& max_memory = partition->max_memory;
    if (max_memory && max_memory->per == Per::cpu)
      cpu_count = std::max(cpu_count, ceil_divide(memory.value, max_memory->amount.value));
  }
  return Cpus{ceil_divide(cpu_count, get_task_count(context.classified.job.request))};
}

bool may_have_default_per_cpu(const ClassifiedJob& classified) {
  const auto may_have_default = [](const Partition* partition) {
    return partition->default_memory || partition->name.empty();
  };
  return classified.job.scheduler == Scheduler::slurm &&
         (classified.partitions.empty() || std::ranges::any_of(classified.partitions, may_have_default));
}

// Whether the job's steps would fail, or be serialised, with fewer reserved CPUs.
bool steps_need_requested_cpus(const ClassifiedJob& classified, const Decision& decision) {
  if (classified.script.requires_reserved_cpus) return true;
  // Snakemake's inner srun repeats the rule's CPU count.
  const bool has_fixed_step_cpus = classified.script.has_fixed_step_resources ||
                                   classified.job.has_step_cpus_variable ||
                                   decision.job_class.engine == Engine::snakemake;
  return has_fixed_step_cpus && !lends_cpus(classified.job.scheduler, decision.limit_mode);
}

// The smallest node that holds `memory`, over the job's partitions. Returns nullopt if no such node is known.
std::optional<NodeSize> find_smallest_node(const SizingContext& context, MiB memory) {
  std::optional<NodeSize> smallest;
  for (const Partition* partition : context.classified.partitions) {
    const auto holds_memory = [&](std::size_t index) { return context.catalog.types[index].memory >= memory; };
    const auto end = std::ranges::partition_point(partition->type_indices, holds_memory);
    if (end == partition->type_indices.begin()) continue;
    const NodeType& type = context.catalog.types[*std::prev(end)];
    if (type.memory < (smallest ? smallest->memory : MiB{unbounded}) && type.cpus > Cpus{0})
      smallest = {type.memory, type.cpus};
  }
  return smallest;
}

}  // namespace

bool lends_cpus(Scheduler scheduler, LimitMode limit_mode) {
  return scheduler == Scheduler::slurm && limit_mode == LimitMode::lend;
}

PredictionQuery make_prediction_query(const SizingContext& context, const Decision& decision) {
  const Job& job = context.classified.job;
  const std::optional<MiB>& memory = decision.memory.requested;
  return {.identity = job.identity,
          .job_class = decision.job_class,
          .requested_memory = memory,
          .requested_cpus = get_cpu_count(job.request),
          .array_size = job.array_size,
          .predictor_options = context.policy.predictor,
          .time_limit = job.request.time,
          .limit_mode = decision.limit_mode,
          // Waiting costs an unprotected job more, so its CPUs are sized as if they were not lent.
          .lends_cpus = lends_cpus(job.scheduler, decision.limit_mode) && may_lower_memory(context, decision),
          .node_size =
              memory && decision.limit_mode == LimitMode::lend ? find_smallest_node(context, *memory) : std::nullopt};
}

bool may_lower_memory(const SizingContext& context, const Decision& decision) {
  return !decision.unprotected_reason || matches_filter(context.policy.memory.unprotected, context.classified);
}

Reason size_memory(const SizingContext& context, Decision& decision) {
  const MemoryPolicy& policy = context.policy.memory;
  Sizing<MiB>& memory = decision.memory;
  if (policy.mode == Mode::off) return Reason::switched_off;
  if (!context.memory || !memory.requested) return Reason::not_requested;
  if (context.memory->per == Per::gpu) return Reason::not_understood;
  if (!context.has_model) return get_no_model_reason(context, policy.mode);
  if (!decision.prediction) return Reason::no_history;
  if (decision.prediction->is_retry) return Reason::retry;
  const auto predicted = decision.limit_mode == LimitMode::lend ? decision.prediction->memory_if_lent
                                                                : decision.prediction->memory_if_hard;
  if (!predicted) return decision.prediction->max_peak ? Reason::no_gain : Reason::no_history;

  const Request& request = context.classified.job.request;
  MiB min_memory = std::max(policy.floor * get_unit_count(request, Per::node),
                            round_up_mib(memory.requested->to_double() * (1 - policy.max_cut_fraction)));
  // With lending, the limit stays at the requested memory, so a heap can grow past the reservation.
  if (decision.limit_mode == LimitMode::hard)
    min_memory = std::max(min_memory, context.classified.script.java_heap * get_task_count(request));
  for (const Partition* partition : context.classified.partitions) {
    min_memory =
        std::max(min_memory, partition->min_memory.value_or(MiB{0}) * get_unit_count(request, context.memory->per));
  }
  min_memory = std::max(min_memory, context.site_minimums.memory);
  const std::int64_t unit_count = get_unit_count(request, context.memory->per);
  const MiB recommended = MiB{ceil_divide(std::max(*predicted, min_memory).value, unit_count)} * unit_count;
  if (recommended.to_double() >= memory.requested->to_double() * (1 - policy.min_gain_fraction)) return Reason::no_gain;

  memory.recommended = recommended;
  if (!may_lower_memory(context, decision)) return Reason::unprotected;
  return policy.mode == Mode::enforce ? Reason::lowered : Reason::observed;
}

Reason size_cpus(const SizingContext& context, Decision& decision) {
  const Request& request = context.classified.job.request;
  if (context.previous_stamp != nullptr) {
    if (context.previous_stamp->granted_cpus)
      decision.cpus.recommended = *context.previous_stamp->granted_cpus * get_task_count(request);
    return context.previous_stamp->granted_cpus ? Reason::lowered : Reason::update;
  }
  if (context.policy.cpu.mode == Mode::off) return Reason::switched_off;
  if (request.cpus_per_task <= Cpus{1}) return Reason::not_requested;
  if (steps_need_requested_cpus(context.classified, decision)) return Reason::pinned_steps;
  if (request.min_cpus_per_node || request.cpus_per_gpu) return Reason::not_understood;
  // An unknown DefMemPerCPU may apply, and fewer CPUs would then reduce the job's memory.
  if (!context.memory && may_have_default_per_cpu(context.classified)) return Reason::not_understood;
  if (!context.has_model) return get_no_model_reason(context, context.policy.cpu.mode);
  if (!decision.prediction) return Reason::no_history;
  if (decision.prediction->is_retry) return Reason::retry;
  const auto sufficient_cpus =
      decision.prediction->cpus_if_lent
          ? decision.prediction->cpus_if_lent
          : compute_required_cpus(*decision.prediction, get_cpu_count(request), context.policy.cpu.slowdown);
  if (!sufficient_cpus) return Reason::no_history;

  const std::int64_t task_count = get_task_count(request);
  const Cpus cpus_per_task =
      std::max(Cpus{ceil_divide(sufficient_cpus->value, task_count)}, compute_min_cpus_per_task(context, decision));
  if (cpus_per_task >= request.cpus_per_task) return Reason::no_gain;
  decision.cpus.recommended = cpus_per_task * task_count;
  return context.policy.cpu.mode == Mode::enforce ? Reason::lowered : Reason::observed;
}

void apply_sizes(const SizingContext& context, Decision& decision) {
  if (!decision.memory.is_lowered() && !decision.cpus.is_lowered()) return;
  Request lowered_request = context.classified.job.request;
  if (decision.cpus.is_lowered())
    lowered_request.cpus_per_task = Cpus{decision.cpus.recommended->value / get_task_count(lowered_request)};
  if (context.memory && (decision.memory.is_lowered() || context.memory->per == Per::cpu)) {
    const MiB total = decision.memory.is_lowered() ? *decision.memory.recommended : *decision.memory.requested;
    lowered_request.memory = MemoryRequest{
        MiB{ceil_divide(total.value, get_unit_count(lowered_request, context.memory->per))}, context.memory->per};
  }
  std::optional<Reason> obstacle =
      find_lowering_obstacle(context.classified.job.request, lowered_request, context.catalog);
  if (!obstacle && context.policy.fit != Mode::off && check_fit(lowered_request, context.catalog) < decision.fit)
    obstacle = Reason::would_not_fit;
  if (obstacle) {
    if (decision.memory.is_lowered()) decision.memory.reason = *obstacle;
    if (decision.cpus.is_lowered()) decision.cpus.reason = *obstacle;
    return;
  }
  if (decision.cpus.is_lowered()) decision.new_cpus_per_task = lowered_request.cpus_per_task;
  if (lowered_request.memory != context.classified.job.request.memory) decision.new_memory = lowered_request.memory;
}

}  // namespace snugjob
