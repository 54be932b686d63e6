// Whether a request could ever start on an otherwise empty cluster.
#pragma once

#include <vector>

#include "core/job/catalog.hpp"
#include "core/job/request.hpp"

namespace snugjob {

// Ordered from worst to best. Only `never` is a reason to reject.
enum class Fit { never, unknown, fits };

std::string_view to_string(Fit result);

Fit check_fit(const Request& request, const Catalog& catalog);

// Like check_fit(), but ignores request.components and request.alternatives.
Fit check_component_fit(const Request& request, const Catalog& catalog);

// The node types that can host the job, by ascending price, then by descending memory, CPUs and scratch.
std::vector<const NodeType*> find_fitting_types(const Request& request, const Catalog& catalog);

}  // namespace snugjob
