// Cache format for LSF node types, so that the esub does not parse thousands of hosts on every submission.
// A stale, corrupt or missing cache file is ignored.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/job/node_type.hpp"

namespace snugjob {

// `source_versions` identifies the versions of the files that `types` was read from.
std::string format_lsf_catalog_cache(const std::vector<NodeType>& types, std::string_view source_versions);

// Returns nullopt if `text` is corrupt or was written for other `source_versions`. Each type keeps its total host
// count, but only the names in `referenced_hosts` and the first other name; or all names if that is nullopt.
std::optional<std::vector<NodeType>> parse_lsf_catalog_cache(
    std::string_view text, std::string_view source_versions,
    const std::optional<std::vector<std::string>>& referenced_hosts = std::vector<std::string>{});

}  // namespace snugjob
