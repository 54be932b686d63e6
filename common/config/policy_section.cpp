#include "config/policy_section.hpp"

#include <algorithm>
#include <array>

#include "base/strings.hpp"

namespace snugjob {
namespace {

Mode read_mode(const JsonNode& section, Mode default_mode) {
  const auto node = section.find("mode");
  return node ? static_cast<Mode>(node->get_choice_index({"off", "observe", "enforce"})) : default_mode;
}

std::vector<std::string> read_engines(const JsonNode& list) {
  const std::vector<std::string> valid_engines{"none", "nextflow", "snakemake", "cromwell", "toil", "galaxy"};
  std::vector<std::string> engines;
  for (const JsonNode& item : list.get_items()) engines.push_back(valid_engines[item.get_choice_index(valid_engines)]);
  return engines;
}

JobFilter read_job_filter(const JsonNode& section, bool may_list_causes = false) {
  may_list_causes ? section.check_keys({"partitions", "accounts", "users", "engines", "causes"})
                  : section.check_keys({"partitions", "accounts", "users", "engines"});
  JobFilter filter;
  if (const auto node = section.find("causes")) {
    constexpr std::array causes{UnprotectedReason::gpu, UnprotectedReason::license, UnprotectedReason::deadline,
                                UnprotectedReason::run_limit};
    for (const JsonNode& item : node->get_items())
      filter.causes.push_back(causes.at(item.get_choice_index({"gpu", "license", "deadline", "run_limit"})));
  }
  if (const auto node = section.find("partitions")) filter.partitions = node->get_strings();
  if (const auto node = section.find("accounts")) filter.accounts = node->get_strings();
  if (const auto node = section.find("users")) filter.users = node->get_strings();
  if (const auto node = section.find("engines")) filter.engines = read_engines(*node);
  return filter;
}

std::string read_variable_name(const JsonNode& node) {
  std::string name = node.get_string();
  const auto is_name_character = [](char c) { return is_letter(c) || is_digit(c) || c == '_'; };
  if (name.empty() || is_digit(name.front()) || !std::ranges::all_of(name, is_name_character)) {
    throw node.make_error("expected the name of an environment variable");
  }
  return name;
}

}  // namespace

Mode read_fit_mode(const JsonNode& section) {
  section.check_keys({"mode"});
  return read_mode(section, Policy{}.fit);
}

MemoryPolicy read_memory_policy(const JsonNode& section) {
  section.check_keys({"mode", "guard", "unprotected", "floor", "least_gain", "largest_cut"});
  MemoryPolicy memory;
  memory.mode = read_mode(section, memory.mode);
  if (const auto node = section.find("guard")) {
    memory.guarded =
        node->is_array() ? JobFilter{.partitions = node->get_strings()} : JobFilter{.match_all = node->get_bool()};
  }
  if (const auto node = section.find("unprotected")) {
    memory.unprotected = node->is_object() ? read_job_filter(*node, true)
                                           : JobFilter{.match_all = node->get_choice_index({"skip", "allow"}) == 1};
  }
  if (const auto node = section.find("floor")) memory.floor = std::max(node->get_size(), MiB{1});
  if (const auto node = section.find("least_gain")) memory.min_gain_fraction = node->get_number(0, 1);
  if (const auto node = section.find("largest_cut")) memory.max_cut_fraction = node->get_number(0, 1);
  return memory;
}

CpuPolicy read_cpu_policy(const JsonNode& section) {
  section.check_keys({"mode", "slowdown", "export_as"});
  CpuPolicy cpu;
  cpu.mode = read_mode(section, cpu.mode);
  if (const auto node = section.find("slowdown")) cpu.slowdown = node->get_number(0.001, 10);
  if (const auto node = section.find("export_as")) {
    for (const JsonNode& item : node->get_items()) cpu.export_as.push_back(read_variable_name(item));
  }
  return cpu;
}

Rollout read_rollout(const JsonNode& section) {
  section.check_keys({"include", "exclude", "share"});
  Rollout rollout;
  if (const auto node = section.find("include")) rollout.include = read_job_filter(*node);
  if (const auto node = section.find("exclude")) rollout.exclude = read_job_filter(*node);
  if (const auto node = section.find("share")) rollout.fraction = node->get_number(0, 1);
  return rollout;
}

}  // namespace snugjob
