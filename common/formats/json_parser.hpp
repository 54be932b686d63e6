// The values of a parsed JSON document, in a few flat arrays. JsonNode gives checked access to them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace snugjob {

class JsonTree {
 public:
  enum class DuplicateKeys { reject, last_wins };
  enum class Type : std::uint8_t { null, boolean, integer, large_unsigned, real, string, array, object };

  struct Range {
    std::uint32_t start;
    std::uint32_t size;
  };

  struct Value {
    Type type;
    std::uint32_t offset;  // in the text, on the line where the value begins
    Range key;             // of an object's member
    union {
      std::int64_t integer;          // also of a boolean
      std::uint64_t large_unsigned;  // above INT64_MAX
      double real;
      Range content;  // a string's characters, or a container's children
    };
  };

  // Throws an InputError that names `file`, unless `text` is one array or object, with or without comments.
  JsonTree(const std::string& file, std::string text, DuplicateKeys duplicate_keys);

  [[nodiscard]] const Value& root() const { return values_.back(); }
  [[nodiscard]] std::string_view get_key(const Value& member) const { return get_characters(member.key); }
  [[nodiscard]] std::string_view get_string(const Value& value) const { return get_characters(value.content); }

  // An object's members are sorted by key. A scalar has no children.
  [[nodiscard]] std::span<const Value> get_children(const Value& value) const {
    if (value.type < Type::array) return {};
    return std::span(values_).subspan(value.content.start, value.content.size);
  }

  [[nodiscard]] std::int64_t get_line_number(std::size_t offset) const;

 private:
  class Builder;

  [[nodiscard]] std::string_view get_characters(Range range) const {
    return {characters_.data() + range.start, range.size};
  }

  std::string text_;
  std::string characters_;     // of all keys and strings, unescaped
  std::vector<Value> values_;  // each container's children are adjacent
};

}  // namespace snugjob
