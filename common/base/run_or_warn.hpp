// Runs a step whose failure must not stop the caller.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"

namespace snugjob {

// If `action` throws an Error, appends `prefix` and its message to `warnings`. Other exceptions propagate.
template <typename Action>
void run_or_warn(std::vector<std::string>& warnings, const Action& action, std::string_view prefix = {}) {
  try {
    action();
  } catch (const Error& error) {
    warnings.push_back(std::string(prefix) + error.what());
  }
}

}  // namespace snugjob
