// Reads instance type catalogs from files, standard input and URLs, and selects types by name.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/job/node_type.hpp"

namespace snugjob::provision {

// Receives non-fatal warnings for the user.
using WarningCallback = std::function<void(const std::string&)>;

// Detects the format of each source from its content. For a type listed more than once, the entry with the least memory
// wins. A ParallelCluster configuration must be the last source; its compute resources replace the types read so far.
std::vector<NodeType> read_catalogs(const std::vector<std::string>& sources, const WarningCallback& report_warning);

// Parses one catalog document. `name` is used in errors and warnings.
std::vector<NodeType> parse_catalog(const std::string& name, std::string text, const WarningCallback& report_warning);

// Matches `name` case-insensitively. Throws InputError, with similar names as suggestions, if there is no match.
std::size_t find_type_index(const std::vector<NodeType>& types, std::string_view name);

struct TypeCount {
  std::string name;
  std::optional<std::int64_t> count;
};

// Parses "NAME" or "NAME:COUNT".
TypeCount parse_type_count(std::string_view text);

// Reads the output of `snugjob plan --format csv`.
std::vector<TypeCount> read_plan(const std::string& path);

// Returns the `requested` types with their counts, or all `types` if `requested` is empty.
std::vector<NodeType> select_types(std::vector<NodeType> types, const std::vector<TypeCount>& requested);

}  // namespace snugjob::provision
