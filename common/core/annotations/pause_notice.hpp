// The pause notice: a token that the guard keeps in a job's AdminComment while the job waits for memory on its node.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/units.hpp"

namespace snugjob {

struct PauseNotice {
  bool has_begun = true;    // false: the job's start is delayed, and none of its code has run
  Seconds since;            // since the epoch
  bool is_overdue = false;  // the pause has lasted longer than the guard's max_pause

  bool operator==(const PauseNotice&) const = default;
};

// Returns nullopt if `field` has no notice, or a corrupt one. A job that was cancelled or timed out during a pause
// keeps its notice, so it is meaningful only while the job is running.
std::optional<PauseNotice> find_pause_notice(std::string_view field);

// Returns `field` with the notice added, replaced or (for nullopt) removed. Other text is preserved.
std::string set_pause_notice(std::string_view field, const std::optional<PauseNotice>& notice);

}  // namespace snugjob
