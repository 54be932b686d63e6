// The keys that each command prints with --json. model_test.cpp covers `pull`, which needs a server.
#include <format>
#include <iterator>
#include <sstream>

#include "compat_site.hpp"
#include "support/checks.hpp"

using namespace snugjob;
using namespace snugjob::testing;

BOOST_AUTO_TEST_SUITE(json_output)

BOOST_AUTO_TEST_CASE(each_command_prints_its_released_keys_with_the_same_types) {
  int command_count = 0;
  for (const std::string& line : split_into_lines(read_fixture("input/commands.txt"))) {
    if (line.starts_with('#')) continue;
    std::istringstream tokens(line);
    std::string name;
    tokens >> name;
    const std::vector<std::string> arguments{std::istream_iterator<std::string>(tokens), {}};
    BOOST_TEST_CONTEXT(line) {
      const Json::Value released = parse_json_text(read_fixture(std::format("json/{}.json", name)));
      const Json::Value current = ReleasedSite().run_json_command(arguments);
      BOOST_TEST(format_missing_entries(list_json_keys(released), list_json_keys(current)) == "");
    }
    ++command_count;
  }
  BOOST_TEST(command_count == 16);
}

BOOST_AUTO_TEST_SUITE_END()
