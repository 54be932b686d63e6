// Logging to slurmd's log, and the exception barrier that protects slurmstepd.
#pragma once

#include <exception>
#include <string>

#include "guard/slurm/spank_api.hpp"

namespace snugjob::guard {

// Uses slurm_info(), because Slurm copies slurm_error() messages into the job's output.
inline void log_info(const std::string& message) { slurm_info("snugjob: %s", message.c_str()); }

// Returns false and logs the exception if `action` throws.
template <typename Action>
bool run_and_log_errors(const Action& action) noexcept {
  try {
    action();
    return true;
  } catch (const std::exception& error) {
    slurm_info("snugjob: error: %s", error.what());
  } catch (...) {
    slurm_info("snugjob: error: an exception of unknown type");
  }
  return false;
}

}  // namespace snugjob::guard
