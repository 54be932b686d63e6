// Signal masks of the guard's threads and of a job's processes.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <string>

#include "base/strings.hpp"
#include "cgroup/kernel_file.hpp"

namespace snugjob::guard {

// Slurm's daemons handle signals in threads of their own.
inline void block_all_signals() {
  sigset_t signals;
  ::sigfillset(&signals);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

// Returns the hexadecimal mask of the signals that were sent to `process` and not yet delivered; "" if it has ended.
inline std::string read_pending_signals(const Path& proc_root, pid_t process) {
  const std::string status = read_kernel_file(proc_root / std::to_string(process) / "status");
  for (const std::string_view line : split(status, '\n')) {
    if (const auto [key, value] = split_once(line, ':'); key == "ShdPnd") return std::string(trim(value));
  }
  return "";
}

}  // namespace snugjob::guard
