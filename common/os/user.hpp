// passwd look-ups.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace snugjob {

// Returns the user name for the real uid, or the uid in decimal if it has no passwd entry.
std::string get_current_user_name();

std::optional<uid_t> find_uid(const std::string& name);

// The names of the primary and supplementary groups of `user`; nullopt if the user or a group cannot be looked up.
std::optional<std::vector<std::string>> find_group_names(const std::string& user);

}  // namespace snugjob
