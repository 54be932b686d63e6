#include "cloud/derating.hpp"

#include <algorithm>

namespace snugjob {
namespace {

constexpr Coefficients fitted_rows[] = {
#include "cloud/derating_table.inc"
};
static_assert(std::ranges::is_sorted(fitted_rows, {}, &Coefficients::group));

// The defaults of kdump-utils. The measurements had no crash kernel, but Red Hat images boot with one.
MiB get_default_crash_kernel(const InstanceFamily& machine, MiB advertised) {
  if (advertised < gibibytes(1)) return {};
  if (advertised < gibibytes(2)) return {192};
  const MiB x86_size{advertised < gibibytes(64) ? 256 : 512};
  return machine.arm && advertised >= gibibytes(4) ? x86_size + MiB{64} : x86_size;
}

// A confidential VM reserves 6% of its memory, up to 1 GiB, for bounce buffers shared with the host.
double compute_bounce_buffer_mib(const InstanceFamily& machine, MiB advertised) {
  return machine.confidential ? std::min(0.06 * advertised.to_double(), 1024.0) : 0;
}

// Some container images boot with about 100 MiB less than Ubuntu.
double compute_image_allowance_mib(MiB advertised) { return std::min(advertised.to_double() / 32, 100.0); }

}  // namespace

CoefficientTable get_fitted_coefficients() { return fitted_rows; }

const Coefficients& find_coefficients(const InstanceFamily& machine, CoefficientTable table) {
  const auto find_lower_bound = [&](std::string_view group) {
    return std::ranges::lower_bound(table, group, {}, &Coefficients::group);
  };
  for (const std::string* group : {&machine.family_group, &machine.platform_group, &machine.kind_group}) {
    if (const auto row = find_lower_bound(*group); row != table.end() && row->group == *group) return *row;
  }
  return *find_lower_bound(fallback_group);
}

MiB derate_memory(const InstanceFamily& machine, MiB advertised, std::optional<MiB> crash_kernel,
                  CoefficientTable table) {
  const Coefficients& fitted = find_coefficients(machine, table);
  const double lost_fraction = 1.0 / 64 + static_cast<double>(fitted.rate_ppm) / 1e6 + machine.margin;
  const double remaining_mib = advertised.to_double() * (1 - lost_fraction) - static_cast<double>(fitted.fixed_mib) -
                               compute_image_allowance_mib(advertised) - compute_bounce_buffer_mib(machine, advertised);
  // The floor of half the advertised size keeps fixed_mib, fitted on large machines, from consuming a small one.
  const MiB memory_after_boot = round_down_mib(std::max(remaining_mib, advertised.to_double() / 2));
  return std::max(MiB{1}, memory_after_boot - crash_kernel.value_or(get_default_crash_kernel(machine, advertised)));
}

MiB estimate_usable_memory(std::string_view type_name, MiB advertised) {
  return derate_memory(classify_instance_type(type_name), advertised);
}

}  // namespace snugjob
