// Merges spool files into the per-user decision logs, adding job ids.
#pragma once

#include <string>
#include <vector>

#include "history/store.hpp"
#include "scheduler/client.hpp"

namespace snugjob {

// Call this before listing the queue, so that the listing contains the job of every entry to be merged. Only root can
// rotate the spool files of other users: a non-root caller rotates the rest, and then gets a SystemError.
void rotate_spool_files(const Config& config);

// Also saves a stamp in the history for each unstamped job, to record why it was not lowered, and saves lending
// failures. Returns warnings. An error in one user's files affects only that user's entries. Entries that cannot be
// written to a user's log are kept for the next call.
std::vector<std::string> merge_spool_files(const Config& config, const std::vector<ListedJob>& queue, History& history,
                                           Seconds now);

}  // namespace snugjob
