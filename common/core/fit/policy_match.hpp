// Matches a request against the site policy of one partition: access lists, licences, and QOS and association limits.
#pragma once

#include <string>

#include "core/fit/allocation_bounds.hpp"

namespace snugjob {

struct PolicyVerdict {
  // Ordered from worst to best.
  enum class Outcome {
    violated,
    undecided,       // a known limit may stop the job, depending on its placement
    access_unknown,  // the partition has an access list, and the job's account, QOS or groups are unknown
    limits_unknown,
    satisfied,
  };

  Outcome outcome = Outcome::satisfied;
  std::string reason;  // empty if satisfied
};

PolicyVerdict check_site_policy(const Request& request, const Partition& partition, const Catalog& catalog);

// The amount that Slurm would compare with `limit`; 0 for a limit on time if `time` is unset.
std::int64_t get_limited_amount(const Limit& limit, const AllocationBounds& bounds, std::optional<Seconds> time,
                                Bound bound);

}  // namespace snugjob
