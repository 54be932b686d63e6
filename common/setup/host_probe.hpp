// Locates files and programs on this host, for `init` and `check`.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace snugjob {

// Searches each PATH directory and its sibling sbin directory.
std::optional<std::string> find_program(const std::string& name);

// A plugin or the esub that was built or installed along with this program.
std::optional<std::string> find_installed_file(const std::string& name);

// The first component of `path` whose mode denies `account` access to the file. If `account` is unset, checks the
// "other" permission bits. Ignores access control lists.
std::optional<std::string> find_inaccessible_path(const std::string& path, const std::optional<std::string>& account);

}  // namespace snugjob
