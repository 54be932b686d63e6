// The memory of the test cluster's slurmctld.
#pragma once

#include <format>

#include "base/strings.hpp"
#include "os/file.hpp"

namespace snugjob {

inline std::string get_controller_status_path() {
  return std::format("/proc/{}/status", trim(read_file("/run/cluster/pids/slurmctld")));
}

// `field` is a line of /proc/PID/status, such as "VmRSS".
inline double read_controller_memory_mib(std::string_view field) {
  const std::string status = read_file(get_controller_status_path());
  return parse_double(split_tokens(status.substr(status.find(field))).at(1)).value() / 1024;
}

}  // namespace snugjob
