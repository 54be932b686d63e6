// Slurm's lists of trackable resources (TRES), which the hook and the guard both rewrite.
#pragma once

#include <string>
#include <string_view>

#include "base/strings.hpp"
#include "base/units.hpp"

namespace snugjob {

// From Slurm 23.02, a list of TRES per task also holds the CPU count, and srun fails if it differs from the CPUs per
// task. Returns the list with that count, if it has one, replaced by `cpus`.
inline std::string set_tres_cpu_count(std::string_view tres_per_task, Cpus cpus) {
  std::vector<std::string> items = split_tokens(tres_per_task, ",");
  for (std::string& item : items) {
    if (item.starts_with("cpu=") || item.starts_with("cpu:")) item = item.substr(0, 4) + std::to_string(cpus.value);
  }
  return join(items, ",");
}

}  // namespace snugjob
