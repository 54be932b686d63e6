#include "slurm/site_policy_builder.hpp"

#include <algorithm>
#include <cmath>

#include "base/strings.hpp"
#include "slurm/values.hpp"

namespace snugjob::slurm {
namespace {

std::vector<std::string> split_access_names(std::string_view text) {
  return equals_ignore_case(text, "all") ? std::vector<std::string>{} : split_tokens(text, ",");
}

// Parses TRESBillingWeights, such as "CPU=1.0,Mem=0.25G,GRES/gpu=2". A suffix is the unit that the weight is per.
std::optional<std::vector<BillingWeight>> parse_billing_weights(std::string_view text) {
  constexpr std::string_view size_suffixes = "kmgtp";
  std::vector<BillingWeight> weights;
  for (const std::string& item : split_tokens(to_lowercase(text), ",\"")) {
    auto [resource, number] = split_once(item, '=');
    const std::size_t suffix_index =
        resource == "mem" && !number.empty() ? size_suffixes.find(number.back()) : std::string_view::npos;
    const bool has_suffix = suffix_index != std::string_view::npos;
    const auto weight = parse_double(number.substr(0, number.size() - (has_suffix ? 1 : 0)));
    if (!weight || *weight < 0) return {};
    const double unit_mib = has_suffix ? std::pow(1024.0, static_cast<double>(suffix_index) - 1) : 1;
    weights.push_back({std::string(resource), *weight / unit_mib});
  }
  return weights;
}

PartitionPolicy parse_partition_policy(const ConfLine& line, const ConfLine& settings, const Partition& partition) {
  const auto get_lowercase_names = [&](std::string_view key) {
    return split_access_names(to_lowercase(line.get_string(key)));
  };
  // Slurm 22.05 matches accounts case-sensitively, so their lists keep their case.
  return {.qos = to_lowercase(line.get_string("qos")),
          .account_access = {split_access_names(line.get_string("allowaccounts")),
                             split_tokens(line.get_string("denyaccounts"), ",")},
          .qos_access = {get_lowercase_names("allowqos"), get_lowercase_names("denyqos")},
          .allowed_groups = split_access_names(line.get_string("allowgroups")),
          .default_time = line.find("defaulttime").and_then(parse_time_limit),
          .billing_weights = parse_billing_weights(line.get_string("tresbillingweights")),
          .counts_memory = partition.counts_memory,
          .pads_cpus = line.value_contains("selecttypeparameters", "cr_socket") ||
                       settings.value_contains("selecttypeparameters", "cr_socket") ||
                       settings.value_contains("selecttypeparameters", "cr_one_task_per_core")};
}

}  // namespace

SitePolicy parse_enforcement(const ConfLine& settings) {
  if (!settings.value_contains("accountingstoragetype", "slurmdbd")) return {};
  const std::vector<std::string> flags =
      split_tokens(to_lowercase(settings.get_string("accountingstorageenforce")), ", ");
  const auto has_any_flag = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::find_first_of(flags, names) != flags.end();
  };
  const bool enforces_qos = has_any_flag({"qos", "all"});
  const bool enforces_limits = has_any_flag({"limits", "safe", "2", "all"});
  return {.enforces_associations = enforces_qos || enforces_limits || has_any_flag({"associations", "wckeys", "1"}),
          .enforces_qos = enforces_qos,
          .enforces_limits = enforces_limits};
}

SitePolicy build_site_policy(const Cluster& cluster, const std::vector<Partition>& partitions) {
  const ConfLine& settings = cluster.settings;
  SitePolicy policy = parse_enforcement(settings);
  policy.bills_max_resource = settings.value_contains("priorityflags", "max_tres");
  policy.slurm_user = settings.find("slurmuser").value_or("root");
  policy.accounting = cluster.accounting;
  for (const Gres& license : parse_license_list(settings.get_string("licenses")))
    policy.license_totals.emplace(license.name, license.count);
  for (std::size_t index = 0; index < partitions.size(); ++index) {
    const Partition& partition = partitions[index];
    if (partition.is_default) policy.default_partition = partition.name;
    policy.partitions.emplace(partition.name, parse_partition_policy(cluster.partitions[index], settings, partition));
  }
  return policy;
}

std::vector<Gres> parse_license_list(std::string_view text) {
  std::vector<Gres> licenses;
  for (const std::string& item : split_tokens(to_lowercase(text), ",;")) {
    const auto [prefix, count_text] = split_once(item, ':');
    const auto count = parse_integer(count_text);
    const bool has_count = count >= 0 && count < unbounded && !item.contains('|');
    const std::string name(has_count ? prefix : item);
    auto license = std::ranges::find(licenses, name, &Gres::name);
    if (license == licenses.end()) license = licenses.insert(license, {name});
    license->count = std::min(unbounded, license->count + (has_count ? *count : 1));
  }
  return licenses;
}

}  // namespace snugjob::slurm
