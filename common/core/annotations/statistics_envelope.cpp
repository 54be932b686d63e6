#include "core/annotations/statistics_envelope.hpp"

#include <algorithm>

#include "core/annotations/comment_field.hpp"

namespace snugjob {
namespace {

constexpr std::string_view base64_digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

// Two digits complete the padded group with zero bytes, which gzip skips. The rest is a header up to its last 3 bytes.
constexpr std::string_view header_start = "AAH4sIBAAAAAAA";
constexpr std::size_t header_end_size = 4;

// The last token holds the end of the extra field, and then an empty deflate stream, its checksum and its size.
constexpr std::string_view trailer_prefix = "SJ1-end";
constexpr std::string_view trailer_end = "AwAAAAAAAAAAAAAA";

// Encodes the header's OS byte, which is 0, and `extra_size` in two bytes, the lower one first.
std::string encode_header_end(std::size_t extra_size) {
  const std::size_t bits = (extra_size % 256 * 256) + (extra_size / 256 % 256);
  return {'A', base64_digits[bits / 4096], base64_digits[bits / 64 % 64], base64_digits[bits % 64]};
}

}  // namespace

std::string update_statistics_envelope(std::string field) {
  if (!field.starts_with(empty_statistics)) return field;
  std::string text = remove_comment_token(field, trailer_prefix).substr(empty_statistics.size());
  if (text.starts_with(header_start)) text.erase(0, header_start.size() + header_end_size);
  text += concatenate({" ", trailer_prefix, ","});
  const std::size_t digit_count = std::ranges::count_if(text, [](char c) { return base64_digits.contains(c); });
  const std::size_t group_count = (digit_count + 3) / 4;
  text.append((4 * group_count) - digit_count, 'A');
  return concatenate({empty_statistics, header_start, encode_header_end(3 * group_count), text, trailer_end});
}

}  // namespace snugjob
