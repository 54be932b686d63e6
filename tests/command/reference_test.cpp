// Checks docs/commands.md against the subcommands that `snugjob --help` lists.
#include "support/fake_host.hpp"

using namespace snugjob;
using namespace snugjob::testing;

BOOST_AUTO_TEST_SUITE(command_reference)

BOOST_AUTO_TEST_CASE(every_command_is_documented) {
  const std::string page = read_file(get_source_path("docs/commands.md"));
  const std::string help = to_lowercase(FakeHost().run_on_host({"--help"}).output);
  for (const std::string& line : split_tokens(help.substr(help.find("subcommands:\n") + 13), "\n")) {
    if (line.size() > 2 && is_letter(line[2])) BOOST_TEST(page.contains("| `" + split_tokens(line).front()), line);
  }
}

BOOST_AUTO_TEST_SUITE_END()
