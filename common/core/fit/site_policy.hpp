// The access lists, licences and accounting limits of a Slurm cluster, and which of them apply to a job.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/fit/accounting_records.hpp"

namespace snugjob {

struct AccessList {
  std::vector<std::string> allowed;  // empty: all
  std::vector<std::string> denied;   // ignored unless `allowed` is empty

  [[nodiscard]] bool is_open() const { return allowed.empty() && denied.empty(); }
};

struct BillingWeight {
  std::string resource;
  double weight = 0;  // per MiB for "mem"
};

struct PartitionPolicy {
  std::string qos;
  AccessList account_access;
  AccessList qos_access;
  std::vector<std::string> allowed_groups;  // empty: all
  std::optional<Seconds> default_time;
  std::optional<std::vector<BillingWeight>> billing_weights;  // unset: they could not be parsed
  bool counts_memory = true;
  bool pads_cpus = false;  // CR_Socket or CR_ONE_TASK_PER_CORE: a job may be allocated more than its whole cores
};

struct SitePolicy {
  // From AccountingStorageEnforce.
  bool enforces_associations = false;
  bool enforces_qos = false;
  bool enforces_limits = false;

  bool bills_max_resource = false;  // PriorityFlags=MAX_TRES
  std::string slurm_user;           // exempt from AllowGroups, like root
  std::string default_partition;
  std::unordered_map<std::string, PartitionPolicy> partitions;
  std::unordered_map<std::string, std::int64_t> license_totals;  // only those in slurm.conf
  std::shared_ptr<const AccountingRecords> accounting;           // null: unknown, or there is no database
};

// The records that apply to a job in one partition.
struct JobAccounting {
  const Association* association = nullptr;
  std::vector<const Association*> accounts;  // from the job's account up
  const Qos* qos = nullptr;
  const Qos* partition_qos = nullptr;

  [[nodiscard]] bool denies_on_limit() const {
    return qos->denies_on_limit || (partition_qos != nullptr && partition_qos->denies_on_limit);
  }

  // PrivateData may hide the parent accounts from a user.
  [[nodiscard]] bool has_all_accounts() const { return !accounts.empty() && accounts.back()->parent_account.empty(); }
};

// Returns nullopt if a record is missing, or if it is uncertain which one Slurm would use.
std::optional<JobAccounting> find_job_accounting(const Request& request, const std::string& partition_name,
                                                 const SitePolicy& policy);

struct AppliedLimit {
  const Limit* limit;
  std::int64_t value;        // after LimitFactor
  const Qos* qos = nullptr;  // where it is set: exactly one of `qos` and `association`
  const Association* association = nullptr;
};

// For each kind and resource, the partition's QOS takes precedence over the job's (the reverse with OverPartQOS), and
// both over the association. Without a QOS's group limit, those of the association and all its accounts apply.
std::vector<AppliedLimit> find_applied_limits(const JobAccounting& accounting);

// The names of the partitions that `partition` stands for: itself, or those of `request` if it has no name.
std::vector<std::string> get_partition_names(const Request& request, const Partition& partition,
                                             const SitePolicy& policy);

// Gives a catalog of configured instance types the site policy of `cluster`.
void inherit_cluster_policy(Catalog& configured, const Catalog& cluster);

}  // namespace snugjob
