#include "core/fit/policy_match.hpp"

#include <algorithm>
#include <array>
#include <format>
#include <utility>

#include "base/strings.hpp"
#include "core/fit/time_limit.hpp"

namespace snugjob {
namespace {

using VerdictOutcome = PolicyVerdict::Outcome;

void keep_worse_verdict(PolicyVerdict& verdict, PolicyVerdict other) {
  if (other.outcome < verdict.outcome) verdict = std::move(other);
}

bool is_time_based(LimitKind kind) { return kind >= LimitKind::minutes_per_job; }

std::string format_limited_amount(const Limit& limit, std::int64_t amount) {
  if (limit.kind == LimitKind::wall_time)
    return to_string(amount < unbounded / 60 ? minutes(amount) : Seconds{unbounded});
  const std::string resource = sanitize_text(limit.resource);
  if (amount >= unbounded / 60) return resource + "=unlimited";
  return std::format("{}={}{}", resource, amount, resource == "mem" ? "M" : "");
}

// Such as "QOS small has MaxTRESPerJob cpu=8".
std::string describe_limit(const AppliedLimit& applied, const JobAccounting& job, const Request& request) {
  constexpr std::array names{"MaxTRESPerJob", "MaxTRESPerNode", "MinTRESPerJob",  "MaxTRESPerUser", "MaxTRESPerAccount",
                             "GrpTRES",       "MaxTRESMins",    "GrpTRESRunMins", "MaxWall"};
  std::string source;
  if (applied.qos != nullptr) {
    source = (applied.qos == job.partition_qos ? "the partition's QOS " : "QOS ") + applied.qos->name;
  } else {
    source = applied.association == job.association ? std::format("user {} in account ", request.user) : "account ";
    source += applied.association->account;
  }
  return std::format("{} has {} {}{}", sanitize_text(source), names.at(std::to_underlying(applied.limit->kind)),
                     format_limited_amount(*applied.limit, applied.value),
                     applied.value != applied.limit->value ? " after LimitFactor" : "");
}

// With DenyOnLimit, Slurm also compares the request at submission, before it has been rounded up or spread over nodes.
bool may_be_denied_at_submission(const AppliedLimit& applied, const JobAccounting& job, const Request& request,
                                 const AllocationBounds& bounds) {
  const LimitKind kind = applied.limit->kind;
  if (!job.denies_on_limit() || (kind != LimitKind::min_per_job && kind != LimitKind::per_node)) return false;
  const auto total = bounds.get_requested_total(applied.limit->resource);
  return total && (kind == LimitKind::min_per_job
                       ? *total < applied.value
                       : *total / std::max<std::int64_t>(request.min_nodes.value_or(1), 1) > applied.value);
}

PolicyVerdict check_limit(const AppliedLimit& applied, const JobAccounting& job, const Request& request,
                          const JobTimeLimit& time, const AllocationBounds& bounds) {
  const Limit& limit = *applied.limit;
  const auto get_amount = [&](Bound bound) {
    return get_limited_amount(limit, bounds, bound == Bound::min ? time.min : time.expected, bound);
  };
  const bool is_minimum = limit.kind == LimitKind::min_per_job;
  const bool is_time_unknown =
      (is_time_based(limit.kind) && job.qos->scales_time) || (limits_resource_minutes(limit.kind) && !time.expected);
  if (!is_time_unknown && !may_be_denied_at_submission(applied, job, request, bounds) &&
      (is_minimum ? get_amount(Bound::min) >= applied.value : get_amount(Bound::expected) <= applied.value))
    return {};
  const std::int64_t best_amount = get_amount(is_minimum ? Bound::max : Bound::min);
  if (is_time_unknown || (is_minimum ? best_amount >= applied.value : best_amount <= applied.value))
    return {VerdictOutcome::undecided, describe_limit(applied, job, request) + ", which the allocation may not meet"};
  const char* const time_source = time.is_derived ? " as it has no time limit" : " with the partition's DefaultTime";
  return {VerdictOutcome::violated,
          std::format("{}, and the job {} {}{}", describe_limit(applied, job, request),
                      is_minimum ? "has only" : "needs", format_limited_amount(limit, best_amount),
                      !request.time && is_time_based(limit.kind) ? time_source : "")};
}

PolicyVerdict check_derived_time(const JobTimeLimit& time, const JobAccounting& job,
                                 const std::vector<AppliedLimit>& limits, const Partition& partition) {
  if (!partition.max_time || job.qos->overrides.time) return {};
  if (time.min > partition.max_time && time.min < Seconds{unbounded}) {
    return {VerdictOutcome::violated,
            std::format("the job has no time limit, and the {} that its QOS or association gives it exceed MaxTime={}",
                        to_string(*time.min), to_string(*partition.max_time))};
  }
  const auto exceeds_max_time = [&](const AppliedLimit& applied) {
    return applied.limit->kind == LimitKind::wall_time && applied.value > partition.max_time->value / 60;
  };
  if (time.expected || std::ranges::none_of(limits, exceeds_max_time)) return {};
  return {VerdictOutcome::undecided, "the job has no time limit, and may be given a MaxWall that exceeds MaxTime"};
}

PolicyVerdict check_limits(const JobAccounting& job, const Request& request, const Partition& partition,
                           const PartitionPolicy& policy, const Catalog& catalog) {
  PolicyVerdict verdict;
  if (!job.has_all_accounts())
    verdict = {VerdictOutcome::limits_unknown, "the limits of the parent accounts are hidden"};
  if (job.association->has_zero_job_limit || job.qos->has_zero_job_limit ||
      (job.partition_qos != nullptr && job.partition_qos->has_zero_job_limit) ||
      std::ranges::any_of(job.accounts, &Association::has_zero_job_limit))
    verdict = {VerdictOutcome::undecided, "a QOS or association of the job allows 0 running jobs"};
  const std::vector<AppliedLimit> limits = find_applied_limits(job);
  if (limits.empty()) return verdict;
  const AllocationBounds bounds(request, partition, policy, catalog);
  const JobTimeLimit time = find_time_limit(request, job, limits, bounds, policy, *catalog.site_policy);
  if (time.is_derived) keep_worse_verdict(verdict, check_derived_time(time, job, limits, partition));
  for (const AppliedLimit& applied : limits) {
    keep_worse_verdict(verdict, check_limit(applied, job, request, time, bounds));
    if (verdict.outcome == VerdictOutcome::violated) break;
  }
  return verdict;
}

PolicyVerdict make_access_violation(const AccessList& list, std::string_view key, const std::string& subject) {
  const bool is_allow_list = !list.allowed.empty();
  return {VerdictOutcome::violated, std::format("{} is {}in {}{}={}", sanitize_text(subject),
                                                is_allow_list ? "not " : "", is_allow_list ? "Allow" : "Deny", key,
                                                sanitize_text(join(is_allow_list ? list.allowed : list.denied, ",")))};
}

// Slurm 22.05 compares only the job's own account with the list, and later releases its parent accounts too.
PolicyVerdict check_account_access(const JobAccounting& job, const AccessList& list) {
  if (list.is_open()) return {};
  const bool is_allow_list = !list.allowed.empty();
  const std::vector<std::string>& names = is_allow_list ? list.allowed : list.denied;
  const std::string& account = job.association->account;
  const auto may_be_listed = [&](const Association* association) {
    return std::ranges::any_of(names, [&](const auto& name) { return equals_ignore_case(name, association->account); });
  };
  const bool is_listed = std::ranges::contains(names, account);
  if (!is_listed && (!job.has_all_accounts() || std::ranges::any_of(job.accounts, may_be_listed)))
    return {VerdictOutcome::access_unknown,
            "the partition's list of accounts may cover the job through a parent account"};
  return is_listed == is_allow_list ? PolicyVerdict{} : make_access_violation(list, "Accounts", "account " + account);
}

PolicyVerdict check_qos_access(const JobAccounting& job, const Request& request, const AccessList& list,
                               const SitePolicy& site) {
  const std::string& name = job.qos->name;
  if (list.allowed.empty() ? std::ranges::contains(list.denied, name) : !std::ranges::contains(list.allowed, name))
    return make_access_violation(list, "Qos", "QOS " + name);
  // Slurm refuses both itself, except where an operator submits or updates the job.
  if (site.enforces_qos && !std::ranges::contains(job.association->allowed_qos, name))
    return {VerdictOutcome::access_unknown, std::format("the association does not list QOS {}", sanitize_text(name))};
  if (job.qos->requires_reservation && request.reservation.empty())
    return {VerdictOutcome::access_unknown, std::format("QOS {} requires a reservation", sanitize_text(name))};
  return {};
}

PolicyVerdict check_group_access(const Request& request, const PartitionPolicy& policy, const SitePolicy& site) {
  if (policy.allowed_groups.empty() || request.user == "root" || request.user == site.slurm_user) return {};
  if (!request.groups)
    return {VerdictOutcome::access_unknown, "the partition has AllowGroups, and the user's are not known"};
  if (std::ranges::find_first_of(*request.groups, policy.allowed_groups) != request.groups->end()) return {};
  return make_access_violation({policy.allowed_groups}, "Groups", "user " + request.user);
}

PolicyVerdict check_licenses(const Request& request, const SitePolicy& site) {
  PolicyVerdict verdict;
  for (const Gres& license : request.licenses) {
    const std::string name = sanitize_text(license.name);
    const std::int64_t* const total = find_record(site.license_totals, license.name);
    if (total == nullptr) {
      verdict = {VerdictOutcome::limits_unknown, std::format("the licence {} is not in slurm.conf", name)};
    } else if (license.count > *total) {
      return {VerdictOutcome::violated,
              std::format("the cluster has {} of the licence {} ({} requested)", *total, name, license.count)};
    }
  }
  return verdict;
}

PolicyVerdict check_named_partition(const Request& request, const Partition& partition, const std::string& name,
                                    const Catalog& catalog) {
  const SitePolicy& site = *catalog.site_policy;
  const PartitionPolicy* const policy = find_record(site.partitions, name);
  if (policy == nullptr)
    return site.enforces_limits ? PolicyVerdict{VerdictOutcome::limits_unknown, "the partition is not known"}
                                : PolicyVerdict{};
  PolicyVerdict verdict = check_group_access(request, *policy, site);
  keep_worse_verdict(verdict, check_licenses(request, site));
  if (const auto job = find_job_accounting(request, name, site)) {
    keep_worse_verdict(verdict, check_account_access(*job, policy->account_access));
    keep_worse_verdict(verdict, check_qos_access(*job, request, policy->qos_access, site));
    if (site.enforces_limits) keep_worse_verdict(verdict, check_limits(*job, request, partition, *policy, catalog));
  } else if (!policy->account_access.is_open() || !policy->qos_access.is_open()) {
    keep_worse_verdict(verdict, {VerdictOutcome::access_unknown, "the partition admits only some accounts or QOS"});
  } else if (site.enforces_associations) {
    keep_worse_verdict(verdict, {VerdictOutcome::limits_unknown, "the job's association or QOS is not known"});
  }
  return verdict;
}

}  // namespace

std::int64_t get_limited_amount(const Limit& limit, const AllocationBounds& bounds, std::optional<Seconds> time,
                                Bound bound) {
  if (limit.kind == LimitKind::per_node) return bounds.get_per_node(limit.resource, bound);
  if (!is_time_based(limit.kind)) return bounds.get_total(limit.resource, bound);
  const std::int64_t minute_count = time.value_or(Seconds{0}).value / 60;
  if (limit.kind == LimitKind::wall_time) return minute_count;
  return saturating_multiply(bounds.get_total(limit.resource, bound), minute_count);
}

PolicyVerdict check_site_policy(const Request& request, const Partition& partition, const Catalog& catalog) {
  if (!catalog.site_policy || request.partial) return {};
  if (!partition.name.empty()) return check_named_partition(request, partition, partition.name, catalog);
  std::optional<PolicyVerdict> best;
  for (const std::string& name : get_partition_names(request, partition, *catalog.site_policy)) {
    PolicyVerdict verdict = check_named_partition(request, partition, name, catalog);
    if (!best || verdict.outcome > best->outcome) best = std::move(verdict);
  }
  return std::move(best).value_or(PolicyVerdict{});
}

}  // namespace snugjob
