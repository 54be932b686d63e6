#include "slurm/partition_line.hpp"

#include "base/strings.hpp"
#include "slurm/values.hpp"

namespace snugjob::slurm {
namespace {

// `key_prefix` is "defmemper" or "maxmemper".
std::optional<MemoryRequest> get_memory_setting(const ConfLine& line, const ConfLine& settings,
                                                const std::string& key_prefix) {
  for (const ConfLine* source : {&line, &settings}) {
    if (const auto amount = source->get_positive_integer(key_prefix + "node"))
      return MemoryRequest{MiB{*amount}, Per::node};
    if (const auto amount = source->get_positive_integer(key_prefix + "cpu"))
      return MemoryRequest{MiB{*amount}, Per::cpu};
  }
  return {};
}

// DefCpuPerGPU and DefMemPerGPU are separate keys in slurm.conf, but scontrol lists them under JobDefaults.
std::optional<std::int64_t> get_gpu_default(const ConfLine& line, const ConfLine& settings, std::string_view key) {
  if (const auto value = line.get_positive_integer(key)) return value;
  const ConfLine job_defaults =
      ConfLine::parse(join(split_tokens(line.get_string("jobdefaults"), ","), " "), line.location(), false);
  return job_defaults.get_positive_integer(key) ? job_defaults.get_positive_integer(key)
                                                : settings.get_positive_integer(key);
}

std::optional<Seconds> get_max_time(const ConfLine& line) {
  const auto limit = parse_time_limit(line.find("maxtime").value_or("unlimited"));
  if (!limit) throw line.make_value_error("maxtime", "a time such as 2-00:00:00");
  return limit->value < unbounded ? limit : std::nullopt;
}

bool is_restricted(const ConfLine& line) {
  const auto has_allow_list = [&](std::string_view key) {
    return !equals_ignore_case(line.find(key).value_or("all"), "all");
  };
  return line.get_bool("hidden") || line.get_bool("rootonly") || line.get_bool("reqresv") ||
         has_allow_list("allowgroups") || has_allow_list("allowaccounts") || has_allow_list("allocnodes");
}

// Exclusive= overrides OverSubscribe=EXCLUSIVE, except that USER leaves it in force. scontrol prints only the former.
bool allocates_whole_nodes(const ConfLine& line) {
  const std::string mode = to_lowercase(line.find("exclusive").value_or("user"));
  return mode == "user" ? line.value_contains("oversubscribe", "exclusive") : mode == "node" || mode == "topo";
}

template <typename Unit>
std::optional<Unit> to_quantity(std::optional<std::int64_t> number) {
  return number ? std::optional(Unit{*number}) : std::nullopt;
}

}  // namespace

Partition parse_partition_line(const ConfLine& line, const ConfLine& settings) {
  const bool is_linear = settings.value_contains("selecttype", "linear");
  const ConfLine& select_source = line.value_contains("selecttypeparameters", "cr_") ? line : settings;
  const auto has_select_parameter = [&](std::string_view parameter) {
    return select_source.value_contains("selecttypeparameters", parameter);
  };
  const std::string state = to_lowercase(line.find("state").value_or("up"));
  // The default of SelectTypeParameters differs between releases, so unset is treated as the most permissive value.
  return {.name = std::string(line.get_string("partitionname")),
          .is_default = line.get_bool("default"),
          .up = state == "up" || state == "drain",
          .restricted = is_restricted(line) || state == "drain",
          .may_gain_nodes = line.find("alternate") && (state == "drain" || state == "inactive"),
          .exclusive = is_linear || allocates_whole_nodes(line),
          .whole_cores = has_select_parameter("cr_core") || has_select_parameter("cr_socket"),
          .counts_memory = has_select_parameter("memory"),
          .max_time = get_max_time(line),
          .min_nodes = line.get_positive_integer("minnodes"),
          .max_nodes = line.get_integer("maxnodes"),
          .max_cpus_per_node = to_quantity<Cpus>(line.get_positive_integer("maxcpuspernode")),
          .default_cpus_per_gpu = to_quantity<Cpus>(get_gpu_default(line, settings, "defcpupergpu")),
          .default_memory_per_gpu = to_quantity<MiB>(get_gpu_default(line, settings, "defmempergpu")),
          .default_memory = get_memory_setting(line, settings, "defmemper"),
          .max_memory = get_memory_setting(line, settings, "maxmemper")};
}

}  // namespace snugjob::slurm
