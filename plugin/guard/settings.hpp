// The guard's arguments in plugstack.conf.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/units.hpp"

namespace snugjob::guard {

struct Settings {
  Seconds start_timeout{30};     // a batch job that cannot begin for this long returns to the queue
  Seconds swap_delay{30};        // a job that is paused for this long is written to swap
  Seconds max_pause = hours(1);  // a longer pause raises an alert

  bool operator==(const Settings&) const = default;
};

// Parses "NAME=SECONDS" arguments. An invalid one is added to `errors`, and its setting keeps the default.
Settings parse_settings(std::span<const char* const> arguments, std::vector<std::string>& errors);

}  // namespace snugjob::guard
