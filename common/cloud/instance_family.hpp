// Classifies a cloud instance type by its name.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace snugjob {

enum class Cloud : std::uint8_t { other, aws, azure, gcp };

struct InstanceFamily {
  Cloud cloud = Cloud::other;
  // Groups of types with similar memory loss, narrowest first: "aws r6id", "aws generation 6i", "aws virtual".
  std::string family_group;
  std::string platform_group;
  std::string kind_group;
  bool arm = false;
  bool confidential = false;
  // Fraction of memory subtracted beyond the fitted loss, since a type may lose more than the measured ones.
  double margin = 0;
  // Fraction by which usable memory may differ between two boots of one type.
  double boot_variation = 0;
  // An Azure constrained size such as E64-32ds_v5 has constrained_cpus (32) on the socket layout of parent_cpus (64).
  std::optional<std::int64_t> constrained_cpus;
  std::optional<std::int64_t> parent_cpus;
};

// Returns Cloud::other and empty groups if `type_name` matches no AWS, Azure or Google Cloud naming scheme.
InstanceFamily classify_instance_type(std::string_view type_name);

}  // namespace snugjob
