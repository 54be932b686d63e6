#include "core/fit/site_policy.hpp"

#include <algorithm>
#include <array>

#include "base/strings.hpp"

namespace snugjob {
namespace {

// Real hierarchies are a few levels deep. The bound also ends a cycle in corrupt records.
constexpr std::size_t max_account_depth = 32;

// Of accounts or limits. Growing a vector from one element would be a large part of the hook's time.
constexpr std::size_t typical_max_count = 16;

const Association* find_association(const Request& request, const std::string& partition_name, const UserRecord& user) {
  const std::string& account = request.account.empty() ? user.default_account : request.account;
  const Association* match = nullptr;
  for (const Association& association : user.associations) {
    if (association.account != account) continue;
    // Slurm selects the association by one of the job's partitions, and then uses it in all of them.
    if (!association.partition.empty() && request.partitions.size() > 1) return nullptr;
    if (association.partition.empty() ? match == nullptr : equals_ignore_case(association.partition, partition_name))
      match = &association;
  }
  return match;
}

// Follows assoc_mgr_get_default_qos_info().
const Qos* find_default_qos(const JobAccounting& job, const AccountingRecords& records) {
  const Association& association = *job.association;
  if (!association.default_qos.empty()) return find_record(records.qos, association.default_qos);
  if (association.allowed_qos.size() == 1) return find_record(records.qos, association.allowed_qos.front());
  if (!job.has_all_accounts()) return nullptr;
  const std::string& root_default = job.accounts.back()->default_qos;
  return find_record(records.qos, root_default.empty() ? "normal" : root_default);
}

bool is_group_limit(LimitKind kind) { return kind == LimitKind::group || kind == LimitKind::running_minutes; }

std::int64_t apply_limit_factor(const Limit& limit, std::optional<double> factor) {
  if (factor <= 0.0 || (limit.kind != LimitKind::group && limit.kind != LimitKind::per_job)) return limit.value;
  return static_cast<std::int64_t>(std::min(static_cast<double>(limit.value) * *factor, double{unbounded}));
}

}  // namespace

std::optional<JobAccounting> find_job_accounting(const Request& request, const std::string& partition_name,
                                                 const SitePolicy& policy) {
  if (!policy.accounting || !policy.enforces_associations || request.partial) return {};
  const AccountingRecords& records = *policy.accounting;
  const UserRecord* const user = find_record(records.users, request.user);
  const PartitionPolicy* const partition = find_record(policy.partitions, partition_name);
  if (user == nullptr || partition == nullptr) return {};
  JobAccounting job{find_association(request, partition_name, *user)};
  if (job.association == nullptr) return {};
  job.accounts.reserve(typical_max_count);
  for (const Association* account = find_record(records.accounts, job.association->parent_account);
       account != nullptr && job.accounts.size() < max_account_depth;
       account = find_record(records.accounts, account->parent_account)) {
    job.accounts.push_back(account);
  }
  job.qos = request.qos.empty() ? find_default_qos(job, records) : find_record(records.qos, request.qos);
  if (job.qos == nullptr || job.qos->has_relative_limits) return {};
  if (partition->qos.empty()) return job;
  job.partition_qos = find_record(records.qos, partition->qos);
  if (job.partition_qos == nullptr || job.partition_qos->has_relative_limits) return {};
  return job;
}

std::vector<AppliedLimit> find_applied_limits(const JobAccounting& accounting) {
  std::vector<AppliedLimit> applied;
  applied.reserve(typical_max_count);
  const auto is_set_by_qos = [&](const Limit& limit) {
    return std::ranges::any_of(applied, [&](const AppliedLimit& other) {
      return other.qos != nullptr && other.limit->kind == limit.kind && other.limit->resource == limit.resource;
    });
  };
  std::array qos_order{accounting.partition_qos, accounting.qos};
  if (accounting.qos->overrides_partition_qos) std::swap(qos_order[0], qos_order[1]);
  std::optional<double> limit_factor;
  for (const Qos* qos : qos_order) {
    if (qos == nullptr) continue;
    if (!limit_factor) limit_factor = qos->limit_factor;
    for (const Limit& limit : qos->limits) {
      if (!is_set_by_qos(limit)) applied.push_back({&limit, limit.value, qos});
    }
  }
  const auto add_association_limits = [&](const Association* association) {
    for (const Limit& limit : association->limits) {
      if ((association == accounting.association || is_group_limit(limit.kind)) && !is_set_by_qos(limit))
        applied.push_back({&limit, apply_limit_factor(limit, limit_factor), nullptr, association});
    }
  };
  add_association_limits(accounting.association);
  std::ranges::for_each(accounting.accounts, add_association_limits);
  return applied;
}

std::vector<std::string> get_partition_names(const Request& request, const Partition& partition,
                                             const SitePolicy& policy) {
  if (!partition.name.empty()) return {partition.name};
  return request.partitions.empty() ? std::vector{policy.default_partition} : request.partitions;
}

void inherit_cluster_policy(Catalog& configured, const Catalog& cluster) {
  configured.site_policy = cluster.site_policy;
  configured.all_types_partition.may_redirect_jobs = cluster.all_types_partition.may_redirect_jobs;
}

}  // namespace snugjob
