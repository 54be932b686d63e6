// Converts a simple resource requirement to a Request, using the smallest interpretation where it is ambiguous.
#pragma once

#include "core/job/catalog.hpp"
#include "core/job/request.hpp"
#include "lsf/cluster_settings.hpp"
#include "lsf/requirement/requirement.hpp"

namespace snugjob::lsf {

Request make_base_request(const SimpleRequirement& requirement, std::int64_t task_count,
                          const ClusterSettings& settings, const Catalog& catalog);

// Returns every term for `resource` in all alternatives of all rusage sections.
std::vector<RusageTerm> find_usages(const SimpleRequirement& requirement, std::string_view resource);

// Whether rusage[mem] is absent, or is one amount of known scope without alternatives, phases or conflicting values.
bool has_single_memory_amount(const SimpleRequirement& requirement, std::int64_t task_count,
                              const ClusterSettings& settings);

// Whether rusage names any resource that is not built into LSF.
bool has_licence_reservation(const SimpleRequirement& requirement);

}  // namespace snugjob::lsf
