#include "core/job/job.hpp"

#include <algorithm>

#include "base/strings.hpp"

namespace snugjob {

void apply_environment_entry(std::string_view entry, Job& job) {
  constexpr std::size_t max_entry_length = 1024;
  if (!entry.starts_with("SNUGJOB") || entry.size() > max_entry_length) return;
  const auto [name, value] = split_once(entry, '=');
  Hints& hints = job.identity.hints;
  if (name == "SNUGJOB") {
    job.opted_out =
        std::ranges::contains(std::vector<std::string>{"off", "no", "false", "0"}, to_lowercase(trim(value)));
  } else if (name == "SNUGJOB_CLASS") {
    hints.job_class = value;
  } else if (name == "SNUGJOB_ATTRIBUTES") {
    hints.attributes = value;
  } else if (name == "SNUGJOB_INPUT_BYTES") {
    const auto bytes = parse_integer(trim(value));
    hints.input_bytes = bytes >= 0 ? bytes : std::nullopt;
  }
}

}  // namespace snugjob
