// What QOS and association limits allow when a request is lowered.
#pragma once

#include <optional>

#include "core/job/catalog.hpp"
#include "core/job/reason.hpp"

namespace snugjob {

// The largest MinTRESPerJob over the job's partitions; zero where there is none or it is not known.
struct SiteMinimums {
  MiB memory;
  Cpus cpus;
};

SiteMinimums find_site_minimums(const Request& request, const Catalog& catalog);

// Returns why `request` must not be replaced by `lowered`: it may be above a maximum that `lowered` is nearer to,
// `lowered` may be below a minimum, or the limits are enforced but not known.
std::optional<Reason> find_lowering_obstacle(const Request& request, const Request& lowered, const Catalog& catalog);

}  // namespace snugjob
