// Exception types. The command prints any of them and exits with status 2; the submit path accepts the job unchanged.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include "base/strings.hpp"

namespace snugjob {

// Base class of all snugjob errors. The message is "PROBLEM", "FILE: PROBLEM" or "FILE:LINE: PROBLEM".
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& problem) : std::runtime_error(problem) {}
  Error(const std::string& file, const std::string& problem)
      : Error(sanitize_text(file, max_path_length) + ": " + problem) {}
  Error(const std::string& file, std::int64_t line, const std::string& problem)
      : Error(file + ":" + std::to_string(line), problem) {}

 private:
  static constexpr std::size_t max_path_length = 4096;
};

// A file, option or value is malformed, corrupt or exceeds a limit. Retrying with the same input fails again.
class InputError : public Error {
 public:
  using Error::Error;
};

// The operating system or a remote server failed: an I/O error, a full disk, a denied permission, a timeout.
class SystemError : public Error {
 public:
  using Error::Error;
};

// A Slurm or LSF command failed or was refused.
class SchedulerError : public Error {
 public:
  using Error::Error;
};

}  // namespace snugjob
