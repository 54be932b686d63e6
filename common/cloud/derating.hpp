// Estimates how much of a cloud machine's advertised memory is usable after Linux has booted.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "base/units.hpp"
#include "cloud/instance_family.hpp"

namespace snugjob {

// Fitted values for one group of instance types. No measurement in the group lost more than 1/64 of the advertised size
// (the kernel's struct page array), plus `fixed_mib`, plus `rate_ppm` parts per million of that size.
struct Coefficients {
  std::string_view group;
  std::int64_t fixed_mib = 0;
  std::int64_t rate_ppm = 0;
  std::int64_t threads_per_core = 1;
  std::int64_t cpus_per_socket = 0;  // 0 if no measurement had a second socket
};

// Sorted by group. Must contain a row for `fallback_group`.
using CoefficientTable = std::span<const Coefficients>;
inline constexpr std::string_view fallback_group = "any";

CoefficientTable get_fitted_coefficients();

// Returns the first row found for family_group, platform_group, kind_group or fallback_group, in that order.
const Coefficients& find_coefficients(const InstanceFamily& machine,
                                      CoefficientTable table = get_fitted_coefficients());

// If `crash_kernel` is unset, subtracts kdump's default reservation.
MiB derate_memory(const InstanceFamily& machine, MiB advertised, std::optional<MiB> crash_kernel = {},
                  CoefficientTable table = get_fitted_coefficients());

// derate_memory() with its defaults, for the provider's instance type name.
MiB estimate_usable_memory(std::string_view type_name, MiB advertised);

}  // namespace snugjob
