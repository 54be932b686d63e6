// Writes compact, ASCII-only JSON without jsoncpp, which the esub does not load.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace snugjob {

// Each value is JSON text.
using JsonMembers = std::map<std::string_view, std::string>;

// A byte that is not part of a valid UTF-8 sequence becomes U+FFFD.
std::string format_json_string(std::string_view text);

std::string format_json_strings(const std::vector<std::string>& strings);
std::string format_json_object(const JsonMembers& members);

}  // namespace snugjob
