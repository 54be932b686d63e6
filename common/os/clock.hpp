// The wall clock.
#pragma once

#include <ctime>

#include "base/units.hpp"

namespace snugjob {

// Returns seconds since the Unix epoch.
inline Seconds get_current_time() { return Seconds{std::time(nullptr)}; }

}  // namespace snugjob
