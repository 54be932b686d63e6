#include "formats/yaml.hpp"

#include <yaml-cpp/depthguard.h>

#include <format>

#include "base/strings.hpp"
#include "formats/input_checks.hpp"

namespace snugjob {
namespace {

constexpr std::int64_t max_yaml_values = 1'000'000;

// Aliases share nodes, so a small document can expand exponentially ("billion laughs") or contain a cycle.
void check_expanded_size(const YAML::Node& root) {
  constexpr std::size_t max_text_bytes = std::size_t{64} << 20;
  std::int64_t value_count = 0;
  std::size_t text_bytes = 0;
  for (std::vector<YAML::Node> unvisited{root}; !unvisited.empty();) {
    const YAML::Node node = unvisited.back();
    unvisited.pop_back();
    for (const auto& entry : node) {
      for (const YAML::Node& child :
           node.IsMap() ? std::vector{entry.first, entry.second} : std::vector<YAML::Node>{entry}) {
        text_bytes += child.Scalar().size();
        if (++value_count > max_yaml_values || text_bytes > max_text_bytes) {
          throw_yaml_error(child, "more than 1000000 values or 64 MiB, with aliases expanded");
        }
        unvisited.push_back(child);
      }
    }
  }
}

}  // namespace

YAML::Node load_yaml(const std::string& file, const std::string& text) {
  if (text.size() > std::size_t{4} << 20) throw InputError(file, "a YAML file may be at most 4 MiB");
  check_line_endings(file, text);
  check_value_count(file, text, max_yaml_values);
  try {
    const YAML::Node root = YAML::Load(text);
    check_expanded_size(root);
    return root;
  } catch (const YAML::DeepRecursion& error) {
    throw YAML::Exception(error.mark, std::format("nested {} deep or more", error.depth()));
  } catch (const YAML::ParserException& error) {
    if (!text.contains("\n\t")) throw;
    throw YAML::Exception(error.mark, error.msg + "; indent with spaces, not tabs");
  }
}

void throw_yaml_error(const YAML::Node& node, const std::string& problem) {
  throw YAML::Exception(node.Mark(), problem);
}

std::optional<YAML::Node> find_yaml_member(const YAML::Node& map, std::string_view key, int max_merge_depth) {
  if (!map.IsMap()) throw_yaml_error(map, std::format("expected a mapping with keys such as {}", key));
  for (const auto& entry : map) {
    if (equals_ignore_case(entry.first.Scalar(), key) && !entry.second.IsNull()) return entry.second;
  }
  const YAML::Node merged = map["<<"];
  if (!merged) return {};
  if (max_merge_depth == 0) throw_yaml_error(map, "merge keys are nested more than 8 deep");
  if (!merged.IsSequence()) return find_yaml_member(merged, key, max_merge_depth - 1);
  for (const YAML::Node& merged_map : merged) {
    if (auto found = find_yaml_member(merged_map, key, max_merge_depth - 1)) return found;
  }
  return {};
}

std::string get_yaml_string(const YAML::Node& map, std::string_view key) {
  const auto node = find_yaml_member(map, key);
  if (node && !node->IsScalar()) throw_yaml_error(*node, std::format("{}: expected a scalar", key));
  return node ? node->Scalar() : "";
}

std::optional<double> get_yaml_number(const YAML::Node& map, std::string_view key) {
  const auto node = find_yaml_member(map, key);
  if (!node) return {};
  const double number = parse_double(node->Scalar()).value_or(-1);
  if (number < 0 || number > 1e9) throw_yaml_error(*node, std::format("{}: expected a number from 0 to 1e9", key));
  return number;
}

bool get_yaml_bool(const YAML::Node& map, std::string_view key) {
  bool flag = false;
  const auto node = find_yaml_member(map, key);
  if (node && !YAML::convert<bool>::decode(*node, flag))
    throw_yaml_error(*node, std::format("{}: expected true or false", key));
  return flag;
}

std::vector<YAML::Node> get_yaml_items(const YAML::Node& map, std::string_view key) {
  const auto node = find_yaml_member(map, key);
  if (node && !node->IsSequence()) throw_yaml_error(*node, std::format("{}: expected a list", key));
  return node ? std::vector<YAML::Node>(node->begin(), node->end()) : std::vector<YAML::Node>{};
}

}  // namespace snugjob
