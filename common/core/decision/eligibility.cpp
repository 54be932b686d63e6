#include "core/decision/eligibility.hpp"

#include <algorithm>

#include "base/strings.hpp"

namespace snugjob {
namespace {

// The requested partition names, else those of the default partitions.
std::vector<std::string> get_partition_names(const ClassifiedJob& classified) {
  std::vector<std::string> names = classified.job.request.partitions;
  if (!names.empty()) return names;
  for (const Partition* partition : classified.partitions) names.push_back(partition->name);
  return names;
}

bool uses_any_partition(const std::vector<std::string>& partition_list, const ClassifiedJob& classified) {
  if (partition_list.empty()) return false;
  const std::vector<std::string> names = get_partition_names(classified);
  return std::ranges::any_of(
      names, [&](const std::string& name) { return name.empty() || std::ranges::contains(partition_list, name); });
}

bool uses_only_partitions(const std::vector<std::string>& partition_list, const ClassifiedJob& classified) {
  if (partition_list.empty()) return false;
  const std::vector<std::string> names = get_partition_names(classified);
  return !names.empty() && std::ranges::all_of(names, [&](const std::string& name) {
    return std::ranges::contains(partition_list, name);
  });
}

// Slurm stores account names in lower case, so the comparison ignores case.
bool matches_account(const JobFilter& filter, const Job& job) {
  const auto is_job_account = [&](const std::string& name) { return equals_ignore_case(name, job.account); };
  return std::ranges::any_of(filter.accounts, is_job_account);
}

// Like matches_filter(), but an unknown partition or account, or any one listed partition, also matches.
bool may_match_filter(const JobFilter& filter, const ClassifiedJob& classified) {
  return matches_filter(filter, classified) || uses_any_partition(filter.partitions, classified) ||
         (classified.job.account.empty() && !filter.accounts.empty());
}

bool is_in_control_group(const ClassifiedJob& classified, double fraction) {
  if (fraction >= 1) return false;
  constexpr std::uint64_t bucket_count = 10007;
  const std::uint64_t hash = hash_user_class(classified.job.identity.user, classified.job_class);
  return static_cast<double>(hash % bucket_count) >= fraction * bucket_count;
}

bool is_single_node_job(const ClassifiedJob& classified) {
  const auto requires_multiple_nodes = [](const Partition* partition) { return partition->min_nodes > 1; };
  return is_single_node(classified.job.request) && std::ranges::none_of(classified.partitions, requires_multiple_nodes);
}

bool uses_whole_nodes(const ClassifiedJob& classified) {
  const Request& request = classified.job.request;
  const auto is_exclusive = [](const Partition* partition) { return partition->exclusive; };
  return request.exclusive || (request.memory && request.memory->amount == MiB{0}) ||
         std::ranges::any_of(classified.partitions, is_exclusive);
}

bool is_suspended(const ClassifiedJob& classified, const Suspensions& suspensions) {
  return suspensions.cluster_wide || uses_any_partition(suspensions.partitions, classified) ||
         (!suspensions.class_hashes.empty() &&
          std::ranges::contains(suspensions.class_hashes,
                                hash_user_class(classified.job.identity.user, classified.job_class)));
}

// A driver holds its memory until the jobs that it submits have ended, so they could wait for each other. The scripts
// of an engine's own tasks also mention the engine.
bool is_pilot_or_driver(const ClassifiedJob& classified) {
  const Engine engine = classified.job_class.engine;
  return engine == Engine::pilot || (engine == Engine::none && classified.script.is_workflow_driver);
}

}  // namespace

std::uint64_t hash_user_class(std::string_view user, const JobClass& job_class) {
  return hash_fnv1a(job_class.name, hash_fnv1a(user));
}

bool matches_filter(const JobFilter& filter, const ClassifiedJob& classified) {
  return filter.match_all || std::ranges::contains(filter.users, classified.job.identity.user) ||
         matches_account(filter, classified.job) ||
         std::ranges::contains(filter.engines, to_string(classified.job_class.engine)) ||
         uses_only_partitions(filter.partitions, classified);
}

bool has_account_filter(const Policy& policy) {
  return !policy.rollout.include.accounts.empty() || !policy.rollout.exclude.accounts.empty() ||
         !policy.memory.unprotected.accounts.empty();
}

std::optional<Reason> get_exemption_reason(const ClassifiedJob& classified, const Policy& policy) {
  const Job& job = classified.job;
  const Request& request = job.request;
  const Rollout& rollout = policy.rollout;
  if (job.is_update) return Reason::update;
  if (job.opted_out || classified.script.opts_out) return Reason::opted_out;
  if (!matches_filter(rollout.include, classified) || may_match_filter(rollout.exclude, classified))
    return Reason::not_rolled_out;
  if (job.heterogeneous || !request.components.empty()) return Reason::heterogeneous;
  if (!job.rewritable || request.partially_parsed || !request.alternatives.empty() ||
      job.script.size() > max_script_bytes)
    return Reason::not_understood;
  if (job.has_step_cpus_variable && !is_guarded(classified, policy)) return Reason::not_understood;
  if (job.interactive) return Reason::interactive;
  if (is_pilot_or_driver(classified)) return Reason::pilot;
  if (uses_whole_nodes(classified)) return Reason::whole_node;
  // The guard gives a step the memory that it asks for. size_cpus() decides about the CPUs of a guarded job.
  if (classified.script.has_fixed_step_resources && !is_guarded(classified, policy)) return Reason::pinned_steps;
  if (classified.script.is_retry) return Reason::retry;
  if (is_suspended(classified, policy.suspensions)) return Reason::suspended;
  if (is_in_control_group(classified, rollout.fraction)) return Reason::control_group;
  return {};
}

bool is_guarded(const ClassifiedJob& classified, const Policy& policy) {
  if (!is_single_node_job(classified) || !matches_filter(policy.memory.guarded, classified)) return false;
  if (classified.job.scheduler == Scheduler::lsf) return classified.job.has_starter;
  return classified.lending_evidence == nullptr ||
         can_all_nodes_lend(*classified.lending_evidence, classified.job.request);
}

std::optional<UnprotectedReason> get_unprotected_reason(const ClassifiedJob& classified, const Policy& policy) {
  using enum UnprotectedReason;
  const Job& job = classified.job;
  const bool is_lsf = job.scheduler == Scheduler::lsf;
  if (is_lsf && !matches_filter(policy.memory.guarded, classified)) return lsf;
  if (!is_single_node_job(classified)) return multi_node;
  if (!matches_filter(policy.memory.guarded, classified)) return no_guard;
  if (!is_guarded(classified, policy)) return is_lsf ? no_starter : no_evidence;
  std::optional<UnprotectedReason> allowed_cause;
  for (const auto& [cause, applies] : {std::pair{gpu, has_gpu_request(job.request)},
                                       {license, job.has_licenses},
                                       {deadline, job.has_deadline},
                                       {run_limit, job.has_fixed_run_limit}}) {
    if (!applies) continue;
    if (!std::ranges::contains(policy.memory.unprotected.causes, cause)) return cause;
    allowed_cause = cause;
  }
  return allowed_cause;
}

}  // namespace snugjob
