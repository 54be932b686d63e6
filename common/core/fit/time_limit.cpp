#include "core/fit/time_limit.hpp"

#include <algorithm>

namespace snugjob {
namespace {

// Whether the derived time limit depends only on the job's applied limits.
bool is_derivation_known(const Request& request, const JobAccounting& job, const PartitionPolicy& policy,
                         const SitePolicy& site) {
  const auto has_same_limits = [&](const std::string& name) {
    const PartitionPolicy* const other = find_record(site.partitions, name);
    return other != nullptr && other->qos == policy.qos;
  };
  return request.reservation.empty() && std::ranges::all_of(request.partitions, has_same_limits) &&
         job.has_all_accounts() && !job.qos->scales_time && !job.qos->may_shorten_time &&
         (job.partition_qos == nullptr || !job.partition_qos->may_shorten_time) && !job.association->may_shorten_time &&
         std::ranges::none_of(job.accounts, &Association::may_shorten_time);
}

Seconds to_time_limit(std::int64_t minute_count) {
  return minute_count < unbounded / 60 ? minutes(minute_count) : Seconds{unbounded};
}

}  // namespace

// Follows _set_time_limit() in acct_policy.c. It takes MaxWall even if that exceeds the partition's MaxTime. Without
// one it compares an infinite time with limits on TRES minutes, unless DenyOnLimit makes it divide those by the
// request.
JobTimeLimit find_time_limit(const Request& request, const JobAccounting& job, const std::vector<AppliedLimit>& limits,
                             const AllocationBounds& bounds, const PartitionPolicy& policy, const SitePolicy& site) {
  if (request.time) return {request.time, request.max_time.value_or(*request.time)};
  if (policy.default_time && request.partitions.size() <= 1) return {policy.default_time, policy.default_time};
  // A job with several partitions takes the default of one of them.
  std::optional<Seconds> max_default_time;
  for (const std::string& name : request.partitions) {
    if (const PartitionPolicy* const other = find_record(site.partitions, name))
      max_default_time = std::max(max_default_time, other->default_time);
  }
  if (max_default_time) return {std::nullopt, max_default_time};
  if (!is_derivation_known(request, job, policy, site)) return {.is_derived = true};

  Seconds time{unbounded};
  bool is_exact = true;
  for (const AppliedLimit& applied : limits) {
    const LimitKind kind = applied.limit->kind;
    if (kind == LimitKind::wall_time) time = std::min(time, to_time_limit(applied.value));
    if (!job.denies_on_limit() || !limits_resource_minutes(kind)) continue;
    is_exact = false;
    const std::int64_t cpu_count = std::max<std::int64_t>(1, bounds.get_total("cpu", Bound::expected));
    time = std::min(time, to_time_limit(applied.limit->resource == "cpu" ? applied.value / cpu_count : 0));
  }
  return {time, is_exact ? std::optional(time) : std::nullopt, true};
}

}  // namespace snugjob
