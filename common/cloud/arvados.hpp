// Reads the instance types of an Arvados cluster configuration.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/job/node_type.hpp"

namespace snugjob {

// `yaml` is a whole config.yml with one cluster, or only its InstanceTypes section. Memory is derated, then reduced by
// `reserve_extra_ram`, which defaults to the file's ReserveExtraRAM or else 550 MiB.
std::vector<NodeType> read_arvados_types(const std::string& file, const std::string& yaml,
                                         std::optional<MiB> reserve_extra_ram = {});

}  // namespace snugjob
