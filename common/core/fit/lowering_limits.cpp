#include "core/fit/lowering_limits.hpp"

#include <algorithm>

#include "core/fit/policy_match.hpp"
#include "core/fit/time_limit.hpp"

namespace snugjob {
namespace {

// Calls `visitor` with the limits of each of the job's partitions. Returns false if those of one are not known.
template <typename Visitor>
bool visit_partition_limits(const Request& request, const Catalog& catalog, const Visitor& visitor) {
  if (!catalog.site_policy || !catalog.site_policy->enforces_limits) return true;
  const SitePolicy& site = *catalog.site_policy;
  const auto partitions = catalog.find_partitions(request);
  if (!partitions) return false;
  for (const Partition* partition : *partitions) {
    if (partition->may_redirect_jobs) return false;
    for (const std::string& name : get_partition_names(request, *partition, site)) {
      const auto job = find_job_accounting(request, name, site);
      if (!job) return false;
      const std::vector<AppliedLimit> limits = find_applied_limits(*job);
      if (!limits.empty()) visitor(*partition, site.partitions.at(name), *job, limits);
    }
  }
  return true;
}

bool may_cross_limit(const AppliedLimit& applied, const AllocationBounds& original, const AllocationBounds& lowered,
                     std::optional<Seconds> time) {
  // A smaller request could change the time limit that Slurm derives from this limit.
  if (!time && limits_resource_minutes(applied.limit->kind)) {
    return lowered.get_total(applied.limit->resource, Bound::expected) <
           original.get_total(applied.limit->resource, Bound::expected);
  }
  const auto get_amount = [&](const AllocationBounds& bounds, Bound bound) {
    return get_limited_amount(*applied.limit, bounds, time, bound);
  };
  if (applied.limit->kind == LimitKind::min_per_job) {
    const std::int64_t lowered_amount = get_amount(lowered, Bound::min);
    return lowered_amount < applied.value &&
           (lowered_amount < get_amount(original, Bound::min) ||
            get_amount(lowered, Bound::expected) < get_amount(original, Bound::expected));
  }
  const std::int64_t original_amount = get_amount(original, Bound::expected);
  if (original_amount <= applied.value) return false;
  return original_amount >= unbounded || get_amount(lowered, Bound::expected) < original_amount ||
         get_amount(lowered, Bound::min) < get_amount(original, Bound::min);
}

}  // namespace

SiteMinimums find_site_minimums(const Request& request, const Catalog& catalog) {
  SiteMinimums minimums{};
  visit_partition_limits(
      request, catalog,
      [&](const Partition&, const PartitionPolicy&, const JobAccounting&, const std::vector<AppliedLimit>& limits) {
        for (const AppliedLimit& applied : limits) {
          if (applied.limit->kind != LimitKind::min_per_job) continue;
          if (applied.limit->resource == "mem") minimums.memory = std::max(minimums.memory, MiB{applied.value});
          if (applied.limit->resource == "cpu") minimums.cpus = std::max(minimums.cpus, Cpus{applied.value});
        }
      });
  return minimums;
}

std::optional<Reason> find_lowering_obstacle(const Request& request, const Request& lowered, const Catalog& catalog) {
  if (has_surplus_tasks(request)) return Reason::not_understood;
  bool crosses_limit = false;
  const bool are_limits_known = visit_partition_limits(
      request, catalog,
      [&](const Partition& partition, const PartitionPolicy& policy, const JobAccounting& job,
          const std::vector<AppliedLimit>& limits) {
        const AllocationBounds original_bounds(request, partition, policy, catalog);
        const AllocationBounds lowered_bounds(lowered, partition, policy, catalog);
        const auto time = find_time_limit(request, job, limits, original_bounds, policy, *catalog.site_policy).expected;
        crosses_limit = crosses_limit || std::ranges::any_of(limits, [&](const AppliedLimit& applied) {
                          return may_cross_limit(applied, original_bounds, lowered_bounds, time);
                        });
      });
  if (!are_limits_known) return Reason::site_limits_unknown;
  return crosses_limit ? std::optional(Reason::site_limit) : std::nullopt;
}

}  // namespace snugjob
