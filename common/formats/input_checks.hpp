// Checks on a file's text, or a prefix of it, before parsing. Each throws InputError.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace snugjob {

// Rejects UTF-16, spreadsheets and archives, detected by a NUL in the first 16 bytes.
void check_utf8(const std::string& file, std::string_view text);

// Calls check_utf8(), and rejects text whose only line terminator is CR.
void check_line_endings(const std::string& file, std::string_view text);

// Bounds parser memory: the JSON and YAML parsers allocate over 100 bytes for a 2-byte value. Counts commas and opening
// brackets against `max_count`.
void check_value_count(const std::string& file, std::string_view text, std::int64_t max_count);

}  // namespace snugjob
