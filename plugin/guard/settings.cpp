#include "guard/settings.hpp"

#include <format>

#include "base/strings.hpp"

namespace snugjob::guard {

Settings parse_settings(std::span<const char* const> arguments, std::vector<std::string>& errors) {
  Settings settings;
  for (const std::string_view argument : arguments) {
    const auto [name, text] = split_once(argument, '=');
    Seconds* const setting = name == "start_timeout" ? &settings.start_timeout
                             : name == "swap_delay"  ? &settings.swap_delay
                             : name == "max_pause"   ? &settings.max_pause
                                                     : nullptr;
    const auto seconds = parse_integer(text);
    if (setting != nullptr && seconds > 0 && seconds <= days(365).value) {
      *setting = Seconds{*seconds};
    } else {
      errors.push_back(std::format(
          "ignoring the argument \"{}\": expected start_timeout=, swap_delay= or max_pause= with 1 to {} seconds",
          sanitize_text(argument), days(365).value));
    }
  }
  return settings;
}

}  // namespace snugjob::guard
