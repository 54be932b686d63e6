// Reads slurmctld's copy of the QOS, associations and users.
#pragma once

#include <sys/types.h>

#include <memory>

#include "core/fit/site_policy.hpp"

namespace snugjob::plugin {

// Sends an RPC, so a hook must not call it. Associations are omitted unless `with_associations`. Returns null if
// slurmctld has no data from slurmdbd yet. Throws SchedulerError if the RPC fails.
std::shared_ptr<const AccountingRecords> fetch_accounting_records(bool with_associations);

// Whether the association, accounts and QOS that `policy` applies to `request` in the partitions `partition_names` are
// slurmctld's. Slurm has no timestamp for them, so this reads them in its memory under its read locks, as
// job_submit/lua does. Only a hook may call it. Returns false for a Slurm release whose locks are not known.
bool are_accounting_records_current(const Request& request, uid_t uid, const std::vector<std::string>& partition_names,
                                    const SitePolicy& policy);

}  // namespace snugjob::plugin
