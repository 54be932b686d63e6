// Locale-independent string utilities.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace snugjob {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
constexpr bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
constexpr bool is_utf8_continuation(char c) { return (c & 0xC0) == 0x80; }
constexpr char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }
constexpr bool is_hex_digit(char c) { return is_digit(c) || (to_lower(c) >= 'a' && to_lower(c) <= 'f'); }

std::string_view trim(std::string_view text);
std::string_view strip_bom(std::string_view text);
std::string to_lowercase(std::string_view text);
bool equals_ignore_case(std::string_view a, std::string_view b);

// Returns the letters and digits of `name` in lower case, so that "Job ID" and "job_id" match.
std::string normalize_key(std::string_view name);

// Whether `text` ends in a UUID: hexadecimal digits of either case, in groups of 8-4-4-4-12.
bool ends_with_uuid(std::string_view text);

// Splits at the first `separator`. Without one, returns `text` and an empty view.
std::pair<std::string_view, std::string_view> split_once(std::string_view text, char separator);

// Splits at every `separator`, keeping empty fields. An empty `text` yields one empty field.
std::vector<std::string_view> split(std::string_view text, char separator);

// Splits at any character in `separators`, dropping empty tokens.
std::vector<std::string> split_tokens(std::string_view text, std::string_view separators = " \t\r\n");

// Allocates once, and runs far less code than std::format.
std::string concatenate(std::initializer_list<std::string_view> parts);

std::string join(const std::vector<std::string>& items, std::string_view separator);

// These return nullopt unless all of `text` is one finite number.
std::optional<std::int64_t> parse_integer(std::string_view text);
std::optional<double> parse_double(std::string_view text);

// Returns "1 node" or "2 nodes".
std::string format_count(std::int64_t count, std::string_view noun);

// Makes untrusted text safe for a one-line message: replaces control characters with '?', and truncates to `max_length`
// bytes plus "...".
std::string sanitize_text(std::string_view text, std::size_t max_length = 120);

// Encodes every byte except letters, digits and "._-" as "%xx". The result is safe in a URL and in a comment token.
std::string percent_encode(std::string_view text);
std::string percent_decode(std::string_view text);

// 64-bit FNV-1a. Hashes are stored, so the algorithm and the default `seed` must not change. Not cryptographic.
std::uint64_t hash_fnv1a(std::string_view text, std::uint64_t seed = 0xcbf29ce484222325);

}  // namespace snugjob
