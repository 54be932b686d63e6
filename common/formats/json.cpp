#include "formats/json.hpp"

#include <json/writer.h>

#include <algorithm>
#include <cmath>
#include <format>

#include "base/strings.hpp"

namespace snugjob {
namespace {

using JsonType = JsonTree::Type;

// Returns the path of `target` under `parent`, such as ".lsf.queues[2]". Computed only on error, so that a JsonNode
// need not store its path.
std::optional<std::string> find_json_path(const JsonTree& tree, const JsonTree::Value& parent,
                                          const JsonTree::Value& target) {
  if (&parent == &target) return "";
  const std::span children = tree.get_children(parent);
  for (std::size_t index = 0; index < children.size(); ++index) {
    if (const auto rest = find_json_path(tree, children[index], target)) {
      return (parent.type == JsonType::array ? std::format("[{}]", index)
                                             : "." + sanitize_text(tree.get_key(children[index]))) +
             *rest;
    }
  }
  return {};
}

std::optional<double> find_json_number(const JsonTree::Value& value) {
  if (value.type == JsonType::integer) return static_cast<double>(value.integer);
  if (value.type == JsonType::large_unsigned) return static_cast<double>(value.large_unsigned);
  return value.type == JsonType::real ? std::optional(value.real) : std::nullopt;
}

// Accepts 5.0 and 1e3 too.
std::optional<std::int64_t> find_json_integer(const JsonTree::Value& value) {
  if (value.type == JsonType::integer) return value.integer;
  if (value.type != JsonType::real || std::trunc(value.real) != value.real || std::abs(value.real) >= 0x1p63) return {};
  return static_cast<std::int64_t>(value.real);
}

Json::Value to_jsoncpp_value(const JsonTree& tree, const JsonTree::Value& value) {
  switch (value.type) {
    case JsonType::null:
      return {};
    case JsonType::boolean:
      return value.integer != 0;
    case JsonType::integer:
      return Json::Int64{value.integer};
    case JsonType::large_unsigned:
      return Json::UInt64{value.large_unsigned};
    case JsonType::real:
      return value.real;
    case JsonType::string:
      return std::string(tree.get_string(value));
    case JsonType::array:
    case JsonType::object:
      break;
  }
  const bool is_array = value.type == JsonType::array;
  Json::Value container = is_array ? Json::arrayValue : Json::objectValue;
  for (const JsonTree::Value& child : tree.get_children(value))
    (is_array ? container.append({}) : container[std::string(tree.get_key(child))]) = to_jsoncpp_value(tree, child);
  return container;
}

}  // namespace

JsonDocument::JsonDocument(std::string file, std::string text, DuplicateKeys duplicate_keys)
    : file_(std::move(file)), tree_(file_, std::move(text), duplicate_keys) {}

const Json::Value& JsonNode::raw() const {
  auto& values = document_->raw_values_;
  if (!values) values = std::make_shared<std::map<const JsonTree::Value*, Json::Value>>();
  const auto [entry, is_new] = values->try_emplace(value_);
  if (is_new) entry->second = to_jsoncpp_value(document_->tree_, *value_);
  return entry->second;
}

InputError JsonNode::make_error(const std::string& problem) const {
  const JsonTree& tree = document_->tree_;
  std::string path = find_json_path(tree, tree.root(), *value_).value_or("");
  if (path.starts_with('.')) path.erase(0, 1);
  return {document_->file(), tree.get_line_number(value_->offset), path.empty() ? problem : path + ": " + problem};
}

void JsonNode::check_type(bool is_valid, std::string_view expected_type) const {
  if (!is_valid) throw make_error(std::format("expected {}", expected_type));
}

std::string JsonNode::get_string() const {
  check_type(is_string(), "a string");
  return std::string(document_->tree_.get_string(*value_));
}

bool JsonNode::get_bool() const {
  check_type(is_bool(), "true or false");
  return value_->integer != 0;
}

double JsonNode::get_number(double min_value, double max_value) const {
  if (const auto number = find_json_number(*value_); number && *number >= min_value && *number <= max_value)
    return *number;
  throw make_error(std::format("expected a number from {:.16g} to {:.16g}", min_value, max_value));
}

std::int64_t JsonNode::get_integer(std::int64_t min_value, std::int64_t max_value) const {
  if (const auto number = find_json_integer(*value_); number && *number >= min_value && *number <= max_value)
    return *number;
  throw make_error(max_value == unbounded ? std::format("expected an integer of at least {}", min_value)
                                          : std::format("expected an integer from {} to {}", min_value, max_value));
}

std::uint64_t JsonNode::get_unsigned() const {
  if (value_->type == JsonType::large_unsigned) return value_->large_unsigned;
  const std::int64_t number = find_json_integer(*value_).value_or(-1);
  check_type(number >= 0, "an unsigned 64-bit integer");
  return number;
}

MiB JsonNode::get_size() const {
  const auto mebibytes = is_string() ? parse_mebibytes(get_string(), UnitBase::decimal) : find_json_number(*value_);
  check_type(mebibytes >= 0.0, "a size, such as \"640GiB\" or a number of MiB");
  return round_down_mib(mebibytes.value_or(0));
}

std::vector<JsonNode> JsonNode::get_items() const {
  check_type(is_array(), "an array");
  const std::span items = document_->tree_.get_children(*value_);
  std::vector<JsonNode> nodes;
  nodes.reserve(items.size());
  for (const JsonTree::Value& item : items) nodes.emplace_back(*document_, item);
  return nodes;
}

std::vector<std::string> JsonNode::get_strings() const {
  std::vector<std::string> strings;
  for (const JsonNode& item : get_items()) strings.push_back(item.get_string());
  return strings;
}

std::size_t JsonNode::get_choice_index(const std::vector<std::string>& options) const {
  for (std::size_t index = 0; index < options.size() && is_string(); ++index) {
    if (equals_ignore_case(options[index], get_string())) return index;
  }
  throw make_error(std::format("expected one of \"{}\"", join(options, "\", \"")));
}

std::span<const JsonTree::Value> JsonNode::get_members() const {
  check_type(is_object(), "an object");
  return document_->tree_.get_children(*value_);
}

std::vector<std::string> JsonNode::get_keys() const {
  std::vector<std::string> keys;
  for (const JsonTree::Value& member : get_members()) keys.emplace_back(document_->tree_.get_key(member));
  return keys;
}

std::optional<JsonNode> JsonNode::find(std::string_view key) const {
  // A linear search compares only the lengths of most keys.
  constexpr std::size_t max_linear_search_size = 16;
  const std::span members = get_members();
  const auto get_key = [&](const JsonTree::Value& member) { return document_->tree_.get_key(member); };
  const auto member = members.size() <= max_linear_search_size ? std::ranges::find(members, key, get_key)
                                                               : std::ranges::lower_bound(members, key, {}, get_key);
  if (member == members.end() || get_key(*member) != key || member->type == JsonType::null) return {};
  return JsonNode(*document_, *member);
}

JsonNode JsonNode::at(std::string_view key) const {
  if (auto member = find(key)) return *member;
  throw make_error(std::format("the key \"{}\" is missing", key));
}

void JsonNode::check_keys(std::span<const std::string_view> valid_keys) const {
  for (const JsonTree::Value& member : get_members()) {
    if (std::ranges::contains(valid_keys, document_->tree_.get_key(member))) continue;
    throw JsonNode(*document_, member)
        .make_error("unknown key; valid keys are " + join({valid_keys.begin(), valid_keys.end()}, ", "));
  }
}

Json::Value to_json_array(const std::vector<std::string>& strings) {
  Json::Value array = Json::arrayValue;
  for (const std::string& text : strings) array.append(text);
  return array;
}

std::string to_json_line(const Json::Value& value) { return Json::FastWriter().write(value); }

std::string to_json_text(const Json::Value& value) {
  Json::StreamWriterBuilder builder;
  builder["indentation"] = "  ";
  builder["enableYAMLCompatibility"] = true;  // "key": value, without a space before the colon
  builder["commentStyle"] = "None";
  builder["precision"] = 12;
  return Json::writeString(builder, value) + "\n";
}

}  // namespace snugjob
