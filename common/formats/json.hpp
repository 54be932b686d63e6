// Strict JSON parsing, with the file and line in every error, and JSON serialisation.
//
// Only raw() and the functions that take or return a Json::Value call jsoncpp, which the esub does not load.
#pragma once

#include <json/value.h>

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/units.hpp"
#include "formats/json_parser.hpp"

namespace snugjob {

class JsonDocument;

// A value in a JsonDocument, which must outlive it. The getters throw InputError on a wrong type or range.
class JsonNode {
 public:
  JsonNode(const JsonDocument& document, const JsonTree::Value& value) : document_(&document), value_(&value) {}

  // Returns a copy of the value, which the document owns. Not thread-safe.
  [[nodiscard]] const Json::Value& raw() const;

  [[nodiscard]] bool is_string() const { return value_->type == JsonTree::Type::string; }
  [[nodiscard]] bool is_bool() const { return value_->type == JsonTree::Type::boolean; }
  [[nodiscard]] bool is_array() const { return value_->type == JsonTree::Type::array; }
  [[nodiscard]] bool is_object() const { return value_->type == JsonTree::Type::object; }
  [[nodiscard]] std::string get_string() const;
  [[nodiscard]] bool get_bool() const;
  [[nodiscard]] double get_number(double min_value, double max_value) const;
  [[nodiscard]] std::int64_t get_integer(std::int64_t min_value, std::int64_t max_value = unbounded) const;
  [[nodiscard]] std::uint64_t get_unsigned() const;
  [[nodiscard]] MiB get_size() const;  // a number of MiB, "640GiB" or "640GB" (decimal); rounded down
  [[nodiscard]] std::vector<JsonNode> get_items() const;
  [[nodiscard]] std::vector<std::string> get_strings() const;

  // Returns the index of this string in `options`, compared case-insensitively.
  [[nodiscard]] std::size_t get_choice_index(const std::vector<std::string>& options) const;

  // These require an object. find() and at() treat a null member as missing.
  [[nodiscard]] std::vector<std::string> get_keys() const;
  [[nodiscard]] std::optional<JsonNode> find(std::string_view key) const;
  [[nodiscard]] JsonNode at(std::string_view key) const;
  void check_keys(std::span<const std::string_view> valid_keys) const;
  void check_keys(std::initializer_list<std::string_view> valid_keys) const { check_keys(std::span(valid_keys)); }

  [[nodiscard]] InputError make_error(const std::string& problem) const;

 private:
  void check_type(bool is_valid, std::string_view expected_type) const;
  [[nodiscard]] std::span<const JsonTree::Value> get_members() const;

  const JsonDocument* document_;
  const JsonTree::Value* value_;
};

class JsonDocument {
 public:
  using DuplicateKeys = JsonTree::DuplicateKeys;

  // Comments are allowed; trailing text and nesting deeper than 64 are not.
  JsonDocument(std::string file, std::string text, DuplicateKeys duplicate_keys = DuplicateKeys::reject);

  [[nodiscard]] JsonNode get_root() const { return {*this, tree_.root()}; }
  [[nodiscard]] const std::string& file() const { return file_; }

 private:
  friend class JsonNode;

  std::string file_;
  JsonTree tree_;
  // Created by JsonNode::raw(). A shared_ptr keeps the call to jsoncpp's destructor out of this class's.
  mutable std::shared_ptr<std::map<const JsonTree::Value*, Json::Value>> raw_values_;
};

Json::Value to_json_array(const std::vector<std::string>& strings);

// Returns indented, newline-terminated JSON.
std::string to_json_text(const Json::Value& value);

// Returns one newline-terminated line of JSON.
std::string to_json_line(const Json::Value& value);

}  // namespace snugjob
