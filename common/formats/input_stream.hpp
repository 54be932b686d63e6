// Buffered reader for a file or standard input ("-"), with transparent gzip decompression. UTF-16 with a byte
// order mark is converted to UTF-8.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.hpp"

struct gzFile_s;

namespace snugjob {

class InputStream {
 public:
  static constexpr std::size_t max_line_length = std::size_t{16} << 20;

  explicit InputStream(const std::string& path);

  // Reads `text` from memory. `name` is used in error messages.
  InputStream(std::string name, std::string text);

  // Returns up to 64 KiB without consuming it, for format detection. Any returned view is valid until the next call.
  std::string_view peek();

  // Returns the next line without its LF or CRLF, or nullopt at the end of the input.
  std::optional<std::string_view> read_line();

  // Returns the next block of up to 64 KiB, or an empty view at the end. Does not advance line_number().
  std::string_view read_block();

  // Returns all unread input. Throws InputError if it exceeds `max_bytes`.
  std::string read_remaining(std::size_t max_bytes);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::int64_t line_number() const { return line_number_; }
  [[nodiscard]] InputError make_error(const std::string& problem) const { return {name_, line_number_, problem}; }

 private:
  bool fill_buffer();
  void detect_encoding();
  void decode_utf16(std::size_t offset);
  [[nodiscard]] std::string_view get_unread() const { return std::string_view(buffer_).substr(read_offset_); }

  std::string name_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::shared_ptr<void> utf16_decoder_;  // an iconv_t; null for UTF-8
  std::string undecoded_bytes_;          // a character that is split between two blocks
  std::string buffer_;
  std::size_t read_offset_ = 0;
  std::int64_t line_number_ = 0;
};

}  // namespace snugjob
