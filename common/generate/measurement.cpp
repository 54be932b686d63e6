#include "generate/measurement.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <format>

#include "base/strings.hpp"
#include "formats/input_checks.hpp"
#include "generate/slurmd_hardware.hpp"
#include "os/file.hpp"

namespace snugjob::provision {
namespace {

constexpr std::size_t max_measurements = 1'000'000;

std::string format_location(const InputStream& input) {
  return std::format("{}:{}", input.name().substr(input.name().rfind('/') + 1), input.line_number());
}

// Text that was pasted from a web page or a ticket may have no-break spaces.
std::string normalize_spaces(std::string_view line) {
  static const RE2 unicode_space_pattern(R"([^\PZ ])");
  std::string text(line);
  RE2::GlobalReplace(&text, unicode_space_pattern, " ");
  return text;
}

// The KEY=VALUE fields of one node in the output of `slurmd -C` or `scontrol show node`.
class NodeFields {
 public:
  explicit NodeFields(std::string location) : location_(std::move(location)) {}

  void add_line(std::string_view line) {
    for (const std::string& token : split_tokens(line)) {
      const auto [key, value] = split_once(token, '=');
      if (fields_.size() < max_fields) fields_.try_emplace(to_lowercase(key), value.substr(0, max_value_length));
    }
  }

  [[nodiscard]] std::vector<std::string> get_labels() const {
    return split_tokens(
        std::format("{},{},{}", get_text("instancetype"), get_text("availablefeatures"), get_text("nodename")), ",");
  }

  [[nodiscard]] std::optional<Measurement> to_measurement() const {
    const MiB memory{parse_integer(get_text("realmemory")).value_or(0)};
    if (memory <= MiB{1} || memory.value > unbounded || !fields_.contains("nodename"))
      return {};  // 1 is Slurm's default RealMemory
    Measurement result{.memory = memory, .labels = get_labels(), .location = location_};
    if (!fields_.contains("cputot")) {
      const Topology topology{get_count("boards", 1) * get_count("socketsperboard", get_count("sockets", 0)),
                              get_count("corespersocket", 0), get_count("threadspercore", 0)};
      if (topology.get_cpu_count() > Cpus{}) result.topology = topology;
      return result;
    }
    const std::string state = get_text("state");
    if (get_text("slurmdstarttime") == "None" || state.contains("INVAL")) return {};
    result.kind = state.contains("CLOUD") ? Measurement::Kind::unverified : Measurement::Kind::registered;
    return result;
  }

 private:
  [[nodiscard]] std::string get_text(const std::string& key) const {
    return fields_.contains(key) ? fields_.at(key) : "";
  }
  [[nodiscard]] std::int64_t get_count(const std::string& key, std::int64_t default_value) const {
    return std::clamp<std::int64_t>(parse_integer(get_text(key)).value_or(default_value), 0, 1 << 12);
  }

  static constexpr std::size_t max_fields = 200;  // a log file can have any number of KEY=VALUE tokens

  static constexpr std::size_t max_value_length = 4096;
  std::string location_;
  std::map<std::string, std::string> fields_;
};

// Parses the MemTotal line of /proc/meminfo, or a low-memory error from slurmctld.log or a node's Reason field.
std::optional<Measurement> parse_reported_memory(const std::string& line) {
  static const RE2 mem_total_pattern(R"(MemTotal:\s*(\d{1,15})\s*[kK]i?B)");
  static const RE2 low_memory_pattern(R"((?:low real_memory size \(|Low RealMemory \(reported:)(\d{1,12})\b)");
  static const RE2 node_name_pattern(R"([Nn]ode (\S+) (?:has|state))");
  std::int64_t amount = 0;
  if (RE2::PartialMatch(line, mem_total_pattern, &amount)) return Measurement{{amount / 1024}};
  if (!RE2::PartialMatch(line, low_memory_pattern, &amount)) return {};
  Measurement measurement{{amount}};
  if (std::string host; RE2::PartialMatch(line, node_name_pattern, &host)) measurement.labels = {host};
  return measurement;
}

// Finds the type name "c5.12xlarge" in labels such as "c5-12xlarge-3" and "queue-dy-c512xlarge-1". The longest match
// wins.
class TypeNameMatcher {
 public:
  explicit TypeNameMatcher(const std::vector<NodeType>& types) {
    for (const NodeType& type : types) name_by_key_.emplace(normalize_key(type.name), type.name);
  }

  [[nodiscard]] std::optional<std::string> find_type_name(const std::vector<std::string>& labels) const {
    constexpr std::size_t max_label_length = 255;
    std::string longest_key;
    for (const std::string& label : labels) {
      const auto parts = split_tokens(label.substr(0, max_label_length), "-_.=");
      for (std::size_t first = 0; first < parts.size(); ++first) {
        std::string key;
        for (std::size_t last = first; last < parts.size(); ++last) {
          key += normalize_key(parts[last]);
          if (key.size() > longest_key.size() && name_by_key_.contains(key)) longest_key = key;
        }
      }
    }
    return longest_key.empty() ? std::nullopt : std::optional(name_by_key_.at(longest_key));
  }

 private:
  std::map<std::string, std::string> name_by_key_;
};

// Some bare-metal types have 7% more than their advertised memory, and some instances with enclaves only 50% of it.
bool is_plausible_memory(const NodeType& type, MiB memory) {
  const double fraction = memory.to_double() / type.advertised_memory.value_or(memory).to_double();
  return fraction > 0.4 && fraction < 1.1;
}

void report_skipped_measurements(const std::string& file, std::int64_t used_count, std::int64_t skipped_count,
                                 const WarningCallback& report_warning) {
  if (used_count + skipped_count == 0) report_warning(file + ": no node memory measurement found");
  if (skipped_count == 0) return;
  const std::string message = std::format(
      "{}: skipped {}: the instance type is unknown, or the size is outside 40% to 110% of its advertised memory. "
      "Specify the type as TYPE=FILE",
      file, format_count(skipped_count, "measurement"));
  if (used_count == 0) throw InputError(message);
  report_warning(message);
}

}  // namespace

std::vector<Measurement> read_measurements(InputStream& input) {
  check_line_endings(input.name(), input.peek());
  std::vector<Measurement> measurements;
  NodeFields node_fields("");
  const auto finish_node = [&] {
    if (auto measurement = node_fields.to_measurement()) measurements.push_back(*std::move(measurement));
  };
  while (const auto raw_line = input.read_line()) {
    const std::string line = normalize_spaces(*raw_line);
    if (!find_node_definition(line).empty()) {
      finish_node();
      node_fields = NodeFields(format_location(input));
    }
    if (measurements.size() > max_measurements)
      throw input.make_error(std::format("more than {} measurements", max_measurements));
    if (line.contains("=")) node_fields.add_line(line);
    auto reported = parse_reported_memory(line);
    if (!reported || reported->memory == MiB{}) continue;
    if (reported->labels.empty()) reported->labels = node_fields.get_labels();
    reported->location = format_location(input);
    measurements.push_back(*std::move(reported));
  }
  finish_node();
  return measurements;
}

Measurements assign_measurements(const std::vector<std::string>& sources, const std::vector<NodeType>& catalog,
                                 const std::vector<NodeType>& selected, const WarningCallback& report_warning) {
  Measurements assigned;
  if (sources.empty()) return assigned;
  const TypeNameMatcher matcher(catalog);
  for (const std::string& source : sources) {
    const bool has_type_prefix = source.contains("=") && !file_exists(source);
    const auto [type_name, file] = split_once(source, '=');
    std::optional<std::string> default_type;
    if (has_type_prefix || selected.size() == 1)
      default_type = selected[has_type_prefix ? find_type_index(selected, type_name) : 0].name;

    InputStream input(has_type_prefix ? std::string(file) : source);
    std::int64_t used_count = 0;
    std::int64_t skipped_count = 0;
    for (Measurement& measurement : read_measurements(input)) {
      auto type = matcher.find_type_name(measurement.labels);
      if (!type) type = default_type;
      const bool is_usable = type && is_plausible_memory(catalog[find_type_index(catalog, *type)], measurement.memory);
      ++(is_usable ? used_count : skipped_count);
      if (is_usable) assigned[*type].push_back(std::move(measurement));
    }
    report_skipped_measurements(input.name(), used_count, skipped_count, report_warning);
  }
  return assigned;
}

}  // namespace snugjob::provision
