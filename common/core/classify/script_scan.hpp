// Scans a job script for fixed resource amounts, retry markers and the opt-out directive.
#pragma once

#include <string_view>

#include "base/units.hpp"

namespace snugjob {

struct ScriptInfo {
  bool has_fixed_step_resources = false;  // an srun sets memory or CPUs, and would fail in a smaller allocation
  bool requires_reserved_cpus =
      false;                        // lent CPUs would not do: sruns may run in parallel, or set CPUs other than by -c
  bool is_retry = false;            // the script passes --attempt with a value above 1
  bool opts_out = false;            // the script contains "#SNUGJOB off"
  bool is_workflow_driver = false;  // the script runs a workflow engine, or sbatch --wait
  MiB java_heap;                    // the largest -Xmx value, plus JVM overhead
};

// A larger script is not scanned, and its job is not lowered.
inline constexpr std::size_t max_script_bytes = std::size_t{4} << 20;

ScriptInfo scan_script(std::string_view script);

}  // namespace snugjob
