#include "core/fit/fit.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <set>
#include <tuple>
#include <utility>

#include "core/fit/node_match.hpp"
#include "core/fit/partition_fit.hpp"
#include "core/fit/partition_match.hpp"

namespace snugjob {

std::string_view to_string(Fit result) { return std::array{"never", "unknown", "fits"}.at(std::to_underlying(result)); }

Fit check_component_fit(const Request& request, const Catalog& catalog) {
  const auto partitions = catalog.find_partitions(request);
  if (!partitions || request.partially_parsed) return Fit::unknown;
  Fit best = Fit::never;
  for (const Partition* partition : *partitions) {
    if (best != Fit::fits) best = std::max(best, check_partition_fit(request, *partition, catalog));
  }
  return best;
}

Fit check_fit(const Request& request, const Catalog& catalog) {
  Fit result = check_component_fit(request, catalog);
  for (const Request& component : request.components) result = std::min(result, check_fit(component, catalog));
  for (const Request& alternative : request.alternatives) result = std::max(result, check_fit(alternative, catalog));
  return result;
}

std::vector<const NodeType*> find_fitting_types(const Request& request, const Catalog& catalog) {
  std::set<const NodeType*> matching_types;
  for (const Partition* partition : catalog.find_partitions(request).value_or(std::vector<const Partition*>{})) {
    if (check_partition_fit(request, *partition, catalog) == Fit::never) continue;
    const EffectiveRequest effective =
        apply_partition_defaults(request, *partition, get_limit_overrides(request, *partition, catalog));
    for (const std::size_t index : partition->type_indices) {
      const NodeType& type = catalog.types[index];
      const auto is_match = [&](const EffectiveRequest& with_choice) { return is_suitable(type, with_choice); };
      if (type.count != 0 && is_true_for_any_choice(effective, is_match)) matching_types.insert(&type);
    }
  }
  const auto make_sort_key = [](const NodeType* type) {
    const std::int64_t sign = type->price ? -1 : 1;  // without a price, the smaller type counts as cheaper
    return std::tuple(type->price.value_or(std::numeric_limits<double>::max()), sign * type->memory.value,
                      sign * type->cpus.value, sign * type->scratch.value_or(MiB{0}).value,
                      std::string_view(type->name));
  };
  std::vector<const NodeType*> sorted(matching_types.begin(), matching_types.end());
  std::ranges::sort(sorted, [&](const NodeType* a, const NodeType* b) { return make_sort_key(a) < make_sort_key(b); });
  return sorted;
}

}  // namespace snugjob
