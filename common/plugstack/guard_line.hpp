// Finds the guard in plugstack.conf.
#pragma once

#include <optional>
#include <string>

namespace snugjob {

inline constexpr const char* guard_file_name = "snugjob_guard.so";

struct GuardLine {
  std::string location;  // "plugstack.conf:3"
  std::string path;      // as written
  bool required = false;
};

// Follows includes. Returns nullopt if no line loads the guard, or `plugstack` does not exist.
std::optional<GuardLine> find_guard_line(const std::string& plugstack, int depth = 0);

}  // namespace snugjob
