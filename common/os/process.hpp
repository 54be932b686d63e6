// Runs child processes without a shell.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.hpp"

namespace snugjob {

struct Process {
  std::vector<std::string> arguments;    // arguments[0] is searched for in PATH
  std::vector<std::string> environment;  // "NAME=value" sets a variable; "NAME" unsets it
  std::string input;
  Seconds timeout{600};
  std::function<void(std::string_view)> on_output;  // if set, receives stdout in chunks instead of `output`
};

struct ProcessResult {
  int status = 0;  // the exit code, or 128 plus the signal number
  std::string output;
  std::string errors;
};

// Throws SystemError if the program cannot be started, or is killed for exceeding process.timeout.
ProcessResult run_process(const Process& process);

// Runs a scheduler command and returns its stdout. A non-zero exit status throws a SchedulerError that quotes stderr.
std::string capture_output(const Process& process);

}  // namespace snugjob
