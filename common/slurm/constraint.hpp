// Parses Slurm's --constraint expressions.
#pragma once

#include <string_view>

#include "core/job/request.hpp"

namespace snugjob::slurm {

// Adds the node constraints of `expression` to `request`. Omitting a constraint cannot cause a rejection, so an
// expression that is malformed, or whose meaning differs between releases, adds nothing and is left to Slurm.
void add_constraint(std::string_view expression, Request& request);

}  // namespace snugjob::slurm
