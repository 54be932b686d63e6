// Reads and writes the items and the environment of a step, in slurmstepd.
#pragma once

#include <array>
#include <format>
#include <optional>
#include <string>
#include <utility>

#include "base/error.hpp"
#include "guard/slurm/spank_api.hpp"

namespace snugjob::guard {

template <typename Value>
Value get_spank_item(spank_t spank, spank_item_t name) {
  Value value{};
  if (const spank_err_t error = spank_get_item(spank, name, &value); error != ESPANK_SUCCESS)
    throw SchedulerError(std::format("spank_get_item({}) failed: {}", std::to_underlying(name), spank_strerror(error)));
  return value;
}

inline std::optional<std::string> get_job_variable(spank_t spank, const char* name) {
  std::array<char, 4096> value{};
  if (spank_getenv(spank, name, value.data(), value.size()) != ESPANK_SUCCESS) return {};
  return value.data();
}

inline void set_job_variable(spank_t spank, const char* name, const std::string& value) {
  if (const spank_err_t error = spank_setenv(spank, name, value.c_str(), 1); error != ESPANK_SUCCESS)
    throw SchedulerError(std::format("spank_setenv({}) failed: {}", name, spank_strerror(error)));
}

}  // namespace snugjob::guard
