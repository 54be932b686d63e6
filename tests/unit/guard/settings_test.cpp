#include "guard/settings.hpp"

#include <array>

#include "support/checks.hpp"

namespace snugjob::guard {

BOOST_AUTO_TEST_CASE(invalid_argument_is_reported_and_keeps_the_default) {
  std::vector<std::string> errors;
  const Settings settings =
      parse_settings(std::array{"max_pause=600", "swap_delay=0", "pause=5", "start_timeout"}, errors);
  BOOST_TEST((settings == Settings{.max_pause = minutes(10)}));
  BOOST_REQUIRE(errors.size() == 3);
  BOOST_TEST(testing::contains_text(errors[1], "\"pause=5\""));
}

}  // namespace snugjob::guard
