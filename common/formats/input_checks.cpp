#include "formats/input_checks.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/strings.hpp"

namespace snugjob {

void check_utf8(const std::string& file, std::string_view text) {
  if (text.substr(0, 16).contains('\0')) {
    throw InputError(file, 1, "this is not UTF-8 text; save it as UTF-8");
  }
}

// A bare CR is accepted if `text` also has LF, because it may be part of a job's name or command.
void check_line_endings(const std::string& file, std::string_view text) {
  check_utf8(file, text);
  if (!text.contains("\n") && trim(text).contains("\r")) {
    throw InputError(file, 1, "lines end in a bare CR; save the file with LF or CRLF");
  }
}

void check_value_count(const std::string& file, std::string_view text, std::int64_t max_count) {
  const auto is_value_delimiter = [](char c) { return c == ',' || c == '[' || c == '{'; };
  if (std::ssize(text) > max_count && std::ranges::count_if(text, is_value_delimiter) > max_count) {
    throw InputError(file, "document exceeds the limit of " + format_count(max_count, "value"));
  }
}

}  // namespace snugjob
