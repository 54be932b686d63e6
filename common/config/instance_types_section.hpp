// Parses the "instance_types" and "arvados" sections of the configuration.
#pragma once

#include <vector>

#include "config/config.hpp"
#include "core/job/node_type.hpp"
#include "formats/json.hpp"

namespace snugjob {

std::vector<NodeType> read_instance_types(const JsonNode& list);

// Appends the instance types of the Arvados configuration at arvados.file to config.instance_types.
void add_arvados_types(const JsonNode& section, Config& config);

}  // namespace snugjob
