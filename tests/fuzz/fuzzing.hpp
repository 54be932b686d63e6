// Helpers for the fuzz targets. A target may reject its input with an Error; any other exception or a crash is a bug.
#pragma once

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

#include "base/error.hpp"

namespace snugjob::fuzzing {

inline void check_invariant(bool condition) {
  if (!condition) std::abort();
}

template <typename Action>
void run_allowing_errors(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    check_invariant(*error.what() != '\0');
  }
}

// For parsers that take a path instead of text.
class TemporaryDirectory {
 public:
  TemporaryDirectory() { std::filesystem::create_directories(directory_); }
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory() { std::filesystem::remove_all(directory_); }

  [[nodiscard]] std::string directory() const { return directory_; }

  // Returns the file's path.
  std::string write_file(std::string_view name, std::string_view content) {
    const std::filesystem::path path = directory_ / name;
    std::filesystem::create_directories(path.parent_path());
    std::filesystem::remove(path);  // ext4 flushes a file that is truncated and rewritten
    std::ofstream(path) << content;
    return path;
  }

 private:
  std::filesystem::path directory_ =
      std::filesystem::temp_directory_path() / ("snugjob-fuzz-" + std::to_string(::getpid()));
};

}  // namespace snugjob::fuzzing
