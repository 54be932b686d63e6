#include "formats/json_stream.hpp"

#include <format>

#include "base/strings.hpp"
#include "formats/json.hpp"

namespace snugjob {
namespace {

constexpr std::size_t max_json_item_bytes = std::size_t{256} << 20;
constexpr std::int64_t max_json_item_depth = 64;
constexpr std::size_t max_json_key_length = 256;

// Tracks bracket depth and string state, one character at a time.
struct JsonNesting {
  std::int64_t line = 1;
  std::int64_t depth = 0;
  bool in_string = false;
  bool escaped = false;
  std::string top_level_key;  // the last string at depth 1: the key of an array that follows

  void advance(char c) {
    if (c == '\n') ++line;
    if (in_string) {
      in_string = escaped || c != '"';
      escaped = !escaped && c == '\\';
      if (in_string && depth == 1 && top_level_key.size() < max_json_key_length) top_level_key += c;
    } else if (c == '"') {
      in_string = true;
      if (depth == 1) top_level_key.clear();
    } else {
      depth += int{c == '{' || c == '['} - int{c == '}' || c == ']'};
    }
  }
};

}  // namespace

void for_each_json_item(InputStream& input, std::string_view key,
                        const std::function<void(const Json::Value&, std::int64_t line)>& on_item) {
  JsonNesting nesting{.line = input.line_number() + 1};
  bool has_array = false;
  std::string item;
  std::int64_t item_line = 0;
  const auto add_to_item = [&](char c) {
    if (item.empty()) item_line = nesting.line;
    item += c;
    if (nesting.depth > 2) return;
    const JsonDocument document(std::format("{}:{}: in the array item starting here", input.name(), item_line),
                                std::move(item));
    on_item(document.get_root().raw(), item_line);
    item.clear();
  };
  for (std::string_view block = input.read_block(); !block.empty(); block = input.read_block()) {
    for (const char c : block) {
      nesting.advance(c);
      if (nesting.depth < 2 || nesting.top_level_key != key) continue;
      has_array = true;
      if (nesting.depth > 2 || !item.empty()) add_to_item(c);
    }
    if (nesting.depth > 2 + max_json_item_depth)
      throw InputError(input.name(), nesting.line, "JSON nested more than 64 deep");
    if (item.size() > max_json_item_bytes)
      throw InputError(input.name(), item_line, "array item exceeds the limit of 256 MiB");
  }
  if (nesting.depth != 0)
    throw InputError(input.name(), nesting.line, "the JSON is truncated or has unbalanced brackets");
  if (!has_array) throw InputError(input.name(), std::format("the JSON has no array named \"{}\"", key));
}

}  // namespace snugjob
