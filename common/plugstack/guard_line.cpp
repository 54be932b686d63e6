#include "plugstack/guard_line.hpp"

#include <filesystem>
#include <format>

#include "base/strings.hpp"
#include "os/file.hpp"

namespace snugjob {

std::optional<GuardLine> find_guard_line(const std::string& plugstack, int depth) {
  constexpr int max_include_depth = 4;
  if (!file_exists(plugstack)) return {};
  if (depth > max_include_depth)
    throw InputError(plugstack, std::format("include depth exceeds {}", max_include_depth));
  const std::string content = read_file(plugstack);
  std::int64_t line_number = 0;
  for (const std::string_view line : split(content, '\n')) {
    ++line_number;
    // Tokenised as Slurm does: a carriage return or a byte order mark becomes part of a token.
    const std::vector<std::string> tokens = split_tokens(split_once(line, '#').first, " \t");
    if (tokens.size() < 2) continue;
    if (tokens[0] == "include") {
      for (const std::string& included : expand_glob(std::filesystem::path(plugstack).parent_path() / tokens[1])) {
        if (auto found = find_guard_line(included, depth + 1)) return found;
      }
    } else if ((tokens[0] == "optional" || tokens[0] == "required") && tokens[1].contains(guard_file_name)) {
      return GuardLine{std::format("{}:{}", plugstack, line_number), tokens[1], tokens[0] == "required"};
    }
  }
  return {};
}

}  // namespace snugjob
