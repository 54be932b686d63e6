// Saves lending failures beside each user's decision log, in case another tool overwrites AdminComment.
#pragma once

#include <sys/types.h>

#include <vector>

#include "scheduler/client.hpp"

namespace snugjob {

// `jobs` must belong to `uid`. A failure that is already in the file is not written again.
void save_lending_failures(const Config& config, uid_t uid, const std::vector<const ListedJob*>& jobs);

}  // namespace snugjob
