#include "core/annotations/comment_field.hpp"

namespace snugjob {

std::string_view find_comment_token(std::string_view field, std::string_view prefix) {
  for (std::size_t position = field.find(prefix); position != std::string_view::npos;
       position = field.find(prefix, position + 1)) {
    if (position > 0 && !is_space(field[position - 1])) continue;
    const std::string_view rest = field.substr(position);
    const std::string_view token = rest.substr(0, rest.find_first_of(" \t\r\n"));
    if (split_once(token, ',').first == prefix) return token;
  }
  return field.substr(field.size());
}

std::string set_comment_token(std::string_view field, std::string_view prefix, const std::string& token) {
  const std::string_view old_token = find_comment_token(field, prefix);
  const char* const separator = old_token.empty() && !field.empty() ? " " : "";
  return std::string(field).replace(old_token.data() - field.data(), old_token.size(), separator + token);
}

std::string remove_comment_token(std::string_view field, std::string_view prefix) {
  const std::string_view token = find_comment_token(field, prefix);
  if (token.empty()) return std::string(field);
  const std::size_t position = token.data() - field.data();
  return std::string(field).erase(position > 0 ? position - 1 : 0, token.size() + 1);
}

std::optional<std::string_view> find_token_entry(std::string_view token, std::string_view key) {
  for (const std::string_view entry : split(token, ',')) {
    if (const auto [name, value] = split_once(entry, '='); name == key) return value;
  }
  return {};
}

}  // namespace snugjob
