// Parses the cloud host templates of LSF's resource connector into node types.
#pragma once

#include <string>
#include <vector>

#include "core/job/node_type.hpp"

namespace snugjob {

// Omits templates whose maxNumber is 0, which disables them.
std::vector<NodeType> parse_lsf_templates(const std::string& file, std::string text);

}  // namespace snugjob
