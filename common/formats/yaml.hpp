// YAML parsing and typed accessors, with the file and line in every error.
#pragma once

#include <yaml-cpp/yaml.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"

namespace snugjob {

// Throws if the document exceeds the size limits, before or after alias expansion.
YAML::Node load_yaml(const std::string& file, const std::string& text);

// Calls `read` with the root node, and converts YAML::Exception to InputError. Call the functions below inside `read`.
template <typename Read>
auto read_yaml(const std::string& file, const std::string& text, const Read& read) {
  try {
    return read(load_yaml(file, text));
  } catch (const YAML::Exception& error) {
    throw InputError(file, std::max(error.mark.line, 0) + 1, error.msg);
  }
}

[[noreturn]] void throw_yaml_error(const YAML::Node& node, const std::string& problem);

// Matches `key` case-insensitively, as Arvados does, and follows merge keys ("<<"), which yaml-cpp does not resolve.
std::optional<YAML::Node> find_yaml_member(const YAML::Node& map, std::string_view key, int max_merge_depth = 8);

// A missing or null member yields an empty value, nullopt or false.
std::string get_yaml_string(const YAML::Node& map, std::string_view key);
std::optional<double> get_yaml_number(const YAML::Node& map, std::string_view key);
bool get_yaml_bool(const YAML::Node& map, std::string_view key);
std::vector<YAML::Node> get_yaml_items(const YAML::Node& map, std::string_view key);

}  // namespace snugjob
