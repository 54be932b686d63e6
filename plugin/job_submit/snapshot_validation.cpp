#include "job_submit/snapshot_validation.hpp"

#include "core/fit/partition_fit.hpp"
#include "core/fit/site_policy.hpp"
#include "job_submit/accounting_client.hpp"

namespace snugjob::plugin {

bool is_rejection_current(const Job& job, uid_t uid, const SharedState& state) {
  Request request = job.request;
  request.partial = request.partial || job.is_update;
  const Catalog* const configured = state.settings->configured_catalog.get();
  if (configured != nullptr && check_node_fit(request, configured->all_types_partition, *configured) == Fit::never)
    return true;

  const ClusterSnapshot& cluster = *state.cluster;
  if (!is_unchanged_since(get_partition_update_time(), cluster.partition_fetch_time)) return false;
  // Every job that starts or ends also updates the nodes' timestamp, so it counts only where it matters.
  if (configured == nullptr && !is_unchanged_since(get_node_update_time(), cluster.node_fetch_time) &&
      depends_on_node_state(request, cluster.catalog))
    return false;
  const SitePolicy* const policy = cluster.catalog.site_policy.get();
  const Catalog& catalog = configured != nullptr ? *configured : cluster.catalog;
  if (request.partial || policy == nullptr || !policy->accounting || !depends_on_accounting(request, catalog))
    return true;
  return are_accounting_records_current(request, uid,
                                        get_partition_names(request, catalog.all_types_partition, *policy), *policy);
}

bool is_lending_evidence_current(const SharedState& state) {
  const time_t fetch_time = state.cluster->partition_fetch_time;
  return get_partition_update_time() < fetch_time && state.guard_withdrawal_time < fetch_time;
}

}  // namespace snugjob::plugin
