// Evaluates the expression of a select[] section against all values that a node type's hosts can have.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "core/job/catalog.hpp"
#include "lsf/cluster_settings.hpp"

namespace snugjob::lsf {

// Splits `expression` at each && that is not an operand of ||. A host must satisfy all of the returned terms.
std::vector<std::string_view> split_conjuncts(std::string_view expression);

// A term that only sets a minimum size, such as "mem>=4GB".
struct Threshold {
  std::string_view resource;    // mem, maxmem or tmp
  std::string_view comparison;  // > or >=
  std::string_view amount;
};

std::optional<Threshold> parse_threshold(std::string_view term);

// An unparsable `term`, or a resource that `catalog` does not describe, may match any host. A host that can
// start the job has at least `min_free_memory` free.
NodeConstraint to_node_constraint(std::string_view term, const ClusterSettings& settings, const Catalog& catalog,
                                  MiB min_free_memory);

// Returns the maximum of the slot count, ncpus and ncores of `type`.
double get_max_processors(const NodeType& type);

}  // namespace snugjob::lsf
