// Boost.Test printers for snugjob's types, and assertions on text.
#pragma once

#include <boost/test/unit_test.hpp>
#include <optional>
#include <ostream>
#include <string>
#include <type_traits>

#include "base/error.hpp"
#include "base/strings.hpp"
#include "base/units.hpp"

namespace snugjob {

template <typename Unit>
std::ostream& boost_test_print_type(std::ostream& out, Quantity<Unit> quantity) {
  return out << quantity.value;
}

template <typename Enum>
  requires std::is_enum_v<Enum>
std::ostream& boost_test_print_type(std::ostream& out, const Enum& value) {
  if constexpr (requires { to_string(value); }) return out << to_string(value);
  return out << static_cast<int>(value);
}

}  // namespace snugjob

template <typename Value>
struct boost::test_tools::tt_detail::print_log_value<std::optional<Value>> {
  void operator()(std::ostream& out, const std::optional<Value>& value) {
    value ? print_log_value<Value>()(out, *value) : static_cast<void>(out << "nullopt");
  }
};

namespace snugjob::testing {

// BOOST_TEST(contains_text(text, substring)) prints all of `text` on failure.
inline boost::test_tools::assertion_result contains_text(std::string_view text, std::string_view substring) {
  boost::test_tools::assertion_result result(text.contains(substring));
  result.message() << '"' << substring << "\" is not in:\n" << text;
  return result;
}

inline std::string repeat_text(std::string_view text, std::size_t count) {
  std::string result;
  while (count-- > 0) result += text;
  return result;
}

// Returns the message of the Error that `action` throws, or "(no error)".
template <typename Action>
std::string capture_error_message(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "(no error)";
}

}  // namespace snugjob::testing
