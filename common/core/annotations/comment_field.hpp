// Finds and replaces snugjob's tokens in a comment field that other tools also write to.
//
// A token is delimited by whitespace, and consists of a prefix followed by ",key=value" entries.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/strings.hpp"

namespace snugjob {

// Returns the token with `prefix`, or an empty view positioned at the end of `field` if there is none.
std::string_view find_comment_token(std::string_view field, std::string_view prefix);

// Returns `field` with the token that has `prefix` replaced by `token`. Appends `token` if there is none.
std::string set_comment_token(std::string_view field, std::string_view prefix, const std::string& token);

// Returns `field` without the token that has `prefix`, and without the space that set_comment_token() put before it.
std::string remove_comment_token(std::string_view field, std::string_view prefix);

// Returns the value of the entry `key` in `token`: "" if it has none, and nullopt if there is no such entry.
std::optional<std::string_view> find_token_entry(std::string_view token, std::string_view key);

// Passes each entry of the token with `prefix` to `read_entry`. Returns nullopt if `field` has no such token, or if
// `read_entry` returns false.
template <typename Value>
std::optional<Value> parse_comment_token(std::string_view field, std::string_view prefix,
                                         bool (*read_entry)(std::string_view key, std::string_view text, Value&)) {
  const std::string_view token = find_comment_token(field, prefix);
  if (token.empty()) return {};
  Value value;
  for (const std::string_view entry : split(token, ',')) {
    const auto [key, text] = split_once(entry, '=');
    if (!read_entry(key, text, value)) return {};
  }
  return value;
}

}  // namespace snugjob
