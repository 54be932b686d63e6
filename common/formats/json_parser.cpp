#include "formats/json_parser.hpp"

#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <charconv>
#include <format>
#include <limits>
#include <utility>

#include "base/error.hpp"
#include "base/strings.hpp"
#include "formats/input_checks.hpp"

namespace snugjob {

// Receives the events of RapidJSON's reader, which determines the names of the public functions.
class JsonTree::Builder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Builder> {
 public:
  Builder(JsonTree& tree, const std::string& file, DuplicateKeys duplicate_keys)
      : tree_(tree), file_(file), duplicate_keys_(duplicate_keys), stream_(tree.text_.c_str()) {}

  void parse_text() {
    constexpr unsigned flags = rapidjson::kParseCommentsFlag | rapidjson::kParseNumbersAsStringsFlag;
    const rapidjson::ParseResult result = rapidjson::Reader().Parse<flags>(stream_, *this);
    if (result.IsError()) throw make_syntax_error(result.Offset(), rapidjson::GetParseError_En(result.Code()));
    if (stack_.back().type < Type::array)
      throw make_syntax_error(stack_.back().offset, "expected an object or an array");
    tree_.values_.push_back(stack_.back());
  }

  // NOLINTBEGIN(readability-identifier-naming, bugprone-derived-method-shadowing-base-method)
  bool Null() {
    push_value(Type::null);
    return true;
  }

  bool Bool(bool value) {
    push_value(Type::boolean).integer = value ? 1 : 0;
    return true;
  }

  bool RawNumber(const char* text, rapidjson::SizeType size, bool /*is_temporary*/) {
    const auto parse_number = [&](auto number, auto& destination) {
      if (std::from_chars(text, text + size, number) != std::from_chars_result{text + size, {}}) return false;
      destination = number;
      return true;
    };
    Value& value = push_value(Type::integer);
    if (parse_number(std::int64_t{}, value.integer)) return true;
    value.type = Type::large_unsigned;
    if (parse_number(std::uint64_t{}, value.large_unsigned)) return true;
    value.type = Type::real;
    if (parse_number(0.0, value.real)) return true;
    throw make_syntax_error(value.offset, std::format("the number {} is out of range", sanitize_text({text, size})));
  }

  bool String(const char* text, rapidjson::SizeType size, bool /*is_temporary*/) {
    push_value(Type::string).content = store_characters(text, size);
    return true;
  }

  bool Key(const char* text, rapidjson::SizeType size, bool /*is_temporary*/) {
    key_ = store_characters(text, size);
    return true;
  }

  bool StartArray() { return open_container(Type::array); }
  bool StartObject() { return open_container(Type::object); }
  bool EndArray(rapidjson::SizeType child_count) { return close_container(child_count); }
  bool EndObject(rapidjson::SizeType child_count) { return close_container(sort_members(child_count)); }
  // NOLINTEND(readability-identifier-naming, bugprone-derived-method-shadowing-base-method)

 private:
  [[nodiscard]] InputError make_syntax_error(std::size_t offset, std::string_view problem) const {
    return {file_, tree_.get_line_number(offset), std::format("not valid JSON: {}", problem)};
  }

  Value& push_value(Type type) { return stack_.emplace_back(type, static_cast<std::uint32_t>(stream_.Tell()), key_); }

  Range store_characters(const char* text, std::uint32_t size) {
    const Range range{static_cast<std::uint32_t>(tree_.characters_.size()), size};
    tree_.characters_.append(text, size);
    return range;
  }

  // The reader is recursive.
  bool open_container(Type type) {
    constexpr int max_depth = 64;
    if (++depth_ > max_depth) throw InputError(file_, std::format("JSON nested more than {} deep", max_depth));
    push_value(type);
    return true;
  }

  bool close_container(std::uint32_t child_count) {
    const auto children = stack_.end() - child_count;
    std::prev(children)->content = {static_cast<std::uint32_t>(tree_.values_.size()), child_count};
    tree_.values_.insert(tree_.values_.end(), children, stack_.end());
    stack_.erase(children, stack_.end());
    --depth_;
    return true;
  }

  // Returns the number of members that remain without duplicates.
  std::uint32_t sort_members(std::uint32_t member_count) {
    const std::span members = std::span(stack_).last(member_count);
    const auto get_key = [&](const Value& member) { return tree_.get_key(member); };
    // Of equal keys, the last in the text comes first.
    std::ranges::sort(members, {}, [&](const Value& member) { return std::pair(get_key(member), ~member.offset); });
    const auto duplicate = std::ranges::adjacent_find(members, {}, get_key);
    if (duplicate == members.end()) return member_count;
    if (duplicate_keys_ == DuplicateKeys::reject)
      throw make_syntax_error(duplicate->offset,
                              std::format("Duplicate key: '{}'", sanitize_text(get_key(*duplicate))));
    const std::size_t removed_count = std::ranges::unique(members, {}, get_key).size();
    stack_.resize(stack_.size() - removed_count);
    return member_count - removed_count;
  }

  JsonTree& tree_;
  const std::string& file_;
  DuplicateKeys duplicate_keys_;
  rapidjson::StringStream stream_;
  std::vector<Value> stack_;  // the open containers, each followed by its children so far
  Range key_{};
  int depth_ = 0;
};

JsonTree::JsonTree(const std::string& file, std::string text, DuplicateKeys duplicate_keys) : text_(std::move(text)) {
  constexpr std::size_t max_value_count = 10'000'000;
  constexpr std::size_t min_typical_value_bytes = 8;
  check_utf8(file, text_);
  check_value_count(file, text_, max_value_count);
  if (text_.size() >= std::numeric_limits<std::uint32_t>::max())
    throw InputError(file, "document exceeds the limit of 4 GiB");
  text_.erase(0, text_.size() - strip_bom(text_).size());
  // Growing would touch twice the pages, and unused capacity touches none.
  characters_.reserve(text_.size());
  values_.reserve(std::min(max_value_count, text_.size() / min_typical_value_bytes));
  Builder(*this, file, duplicate_keys).parse_text();
}

std::int64_t JsonTree::get_line_number(std::size_t offset) const {
  return 1 + std::ranges::count(std::string_view(text_).substr(0, offset), '\n');
}

}  // namespace snugjob
