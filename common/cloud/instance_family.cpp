// Parses the instance type names of AWS, Azure and Google Cloud. The margins were chosen by cross-validation
// (docs/benchmarks/provision.md).
#include "cloud/instance_family.hpp"

#include <algorithm>
#include <initializer_list>

#include "base/strings.hpp"

namespace snugjob {
namespace {

constexpr std::string_view name_letters = "abcdefghijklmnopqrstuvwxyz";
constexpr std::string_view name_digits = "0123456789";

std::string consume_prefix(std::string_view& text, std::string_view characters) {
  const std::string_view prefix = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(prefix.size());
  return std::string(prefix);
}

bool is_one_of(std::string_view candidate, std::initializer_list<std::string_view> candidates) {
  return std::ranges::find(candidates, candidate) != candidates.end();
}

bool has_any_of(std::string_view text, std::initializer_list<std::string_view> candidates) {
  return std::ranges::any_of(candidates, [&](std::string_view candidate) { return text.contains(candidate); });
}

// "r6id" is series "r", number "6" and options "id".
struct NameStem {
  std::string series;
  std::string number;
  std::string options;

  explicit NameStem(std::string_view& name)
      : series(consume_prefix(name, name_letters)),
        number(consume_prefix(name, name_digits)),
        options(consume_prefix(name, name_letters)) {}
  [[nodiscard]] std::string to_string() const { return series + number + options; }
};

InstanceFamily make_instance_family(Cloud cloud, const std::string& prefix, const std::array<std::string, 3>& groups,
                                    double margin) {
  InstanceFamily machine;
  machine.cloud = cloud;
  machine.family_group = prefix + groups[0];
  machine.platform_group = prefix + groups[1];
  machine.kind_group = prefix + groups[2];
  machine.margin = machine.boot_variation = margin;
  return machine;
}

// c5.12xlarge, m7i-flex.large, u-6tb1.112xlarge, c7i.metal-24xl
std::optional<InstanceFamily> classify_aws(std::string_view name) {
  if (std::ranges::count(name, '.') != 1) return std::nullopt;
  const std::string_view size = name.substr(name.find('.'));
  const NameStem stem(name);
  if (!has_any_of(size, {"nano", "micro", "small", "medium", "large", "metal"})) return std::nullopt;
  if (stem.number.empty() && !is_one_of(stem.series, {"u", "mac"})) return std::nullopt;

  const std::string initial = stem.options.substr(0, 1);
  const std::string processor = is_one_of(initial, {"a", "g", "i"}) ? initial : "";
  const auto make_aws_family = [](const std::array<std::string, 3>& groups, double margin) {
    return make_instance_family(Cloud::aws, "aws ", groups, margin);
  };
  InstanceFamily machine;
  if (has_any_of(size, {"metal"})) {
    machine = make_aws_family({stem.to_string() + " metal", "metal " + stem.number + processor, "metal"}, 0.005);
  } else if (is_one_of(stem.series, {"dl", "f", "g", "gr", "inf", "p", "trn", "vt"})) {
    machine = make_aws_family({stem.to_string(), "series " + stem.series.substr(0, 1), "accelerated"}, 0.015);
  } else if (stem.series == "u") {
    machine = make_aws_family({stem.to_string(), "series u", "virtual"}, 0.005);
  } else {
    machine = make_aws_family({stem.to_string(), "generation " + stem.number + processor, "virtual"}, 0.005);
    // These types run on two host generations, which reserve different amounts of memory.
    if (stem.number == "5" && processor.empty()) machine.boot_variation = 0.011;
  }
  machine.arm = processor == "g" || stem.series == "a" || (stem.series == "mac" && stem.number != "1");
  return machine;
}

// standard_d2s_v3, standard_e64-32ds_v5, standard_nc24ads_a100_v4
std::optional<InstanceFamily> classify_azure(std::string_view name) {
  if (!name.starts_with("standard_") && !name.starts_with("basic_")) return std::nullopt;
  name.remove_prefix(name.find('_') + 1);
  if (name.ends_with("_promo")) name = name.substr(0, name.rfind('_'));
  NameStem stem(name);
  if (stem.series.empty() || stem.number.empty()) return std::nullopt;
  std::string constrained;
  if (!consume_prefix(name, "-").empty()) {
    constrained = consume_prefix(name, name_digits);
    stem.options = consume_prefix(name, name_letters);
  }

  const bool arm = has_any_of(stem.options, {"p"});
  const std::string processor = arm ? "p" : std::string(has_any_of(stem.options, {"a"}) ? "a" : "");
  const std::string initial = stem.series.substr(0, 1);
  const std::string version(name.substr(std::min(name.size(), name.rfind("_v"))));
  // Few of the HPC and GPU sizes have been measured.
  const bool is_hpc_or_gpu = is_one_of(initial, {"h", "n"});
  InstanceFamily machine =
      make_instance_family(Cloud::azure, "azure ",
                           {stem.series + "_" + stem.options + std::string(name),
                            "series " + initial + (is_hpc_or_gpu ? "" : processor + version), arm ? "arm" : "x86"},
                           is_hpc_or_gpu ? 0.0075 : 0.0025);
  machine.arm = arm;
  machine.confidential = is_one_of(stem.series, {"dc", "ec", "ncc"}) && has_any_of(stem.options, {"a", "e"}) &&
                         !has_any_of(name, {"_cc_"});
  if (!constrained.empty()) {
    machine.constrained_cpus = parse_integer(constrained);
    // In the D and G series up to version 2 the first number is an index, not a CPU count, as in DS11-1_v2.
    if (!is_one_of(stem.series, {"ds", "gs"})) machine.parent_cpus = parse_integer(stem.number);
  }
  return machine;
}

// n2-standard-4, e2-micro, c3-highmem-192-metal
std::optional<InstanceFamily> classify_gcp(std::string_view name) {
  const NameStem stem(name);
  const bool shared_core =
      is_one_of(stem.to_string(), {"e2", "f1", "g1"}) && is_one_of(name, {"-micro", "-small", "-medium"});
  const bool has_size_class =
      has_any_of(name, {"-standard-", "cpu-", "mem-", "memx-", "mem2x-", "gpu-", "tpu-", "-custom-", "t-metal"});
  if (stem.number.empty() || !name.starts_with('-') || !(has_size_class || shared_core)) return std::nullopt;

  const bool arm = stem.options == "a" || stem.to_string() == "a4x";
  const std::string kind = arm ? "arm" : "x86";
  // Only Intel bare-metal types were measured on Google Cloud; on AWS, AMD bare-metal types lose 0.5% more.
  InstanceFamily machine =
      name.ends_with("metal")
          ? make_instance_family(Cloud::gcp, "gcp ", {stem.to_string() + " metal", "metal", "metal"}, 0.005)
          : make_instance_family(Cloud::gcp, "gcp ", {stem.to_string(), kind, kind}, 0.001);
  machine.arm = arm;
  return machine;
}

}  // namespace

InstanceFamily classify_instance_type(std::string_view type_name) {
  const std::string name = to_lowercase(type_name);
  for (const auto classify : {classify_azure, classify_aws, classify_gcp}) {
    if (auto machine = classify(name)) return *std::move(machine);
  }
  InstanceFamily unknown_family;
  unknown_family.margin = 0.015;
  unknown_family.boot_variation = 0.011;
  return unknown_family;
}

}  // namespace snugjob
