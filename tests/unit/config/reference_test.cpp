// Checks the example configurations and docs/configuration.md against the keys that parse_config() accepts.
#include <algorithm>
#include <filesystem>
#include <format>

#include "config/config.hpp"
#include "os/file.hpp"
#include "support/checks.hpp"
#include "support/test_directory.hpp"

using namespace snugjob;
using namespace snugjob::testing;

namespace {

// The valid keys of the object at "@" in json_template, parsed from the unknown-key error. Empty if it is no object.
std::vector<std::string> list_valid_keys(std::string json_template) {
  json_template.replace(json_template.find('@'), 1, R"({"?": 1})");
  const std::string message = capture_error_message([&] { parse_config("probe", json_template); });
  const std::string prefix = "valid keys are ";
  return message.contains(prefix) ? split_tokens(message.substr(message.find(prefix) + prefix.size()), ", ")
                                  : split_tokens("");
}

}  // namespace

BOOST_AUTO_TEST_SUITE(configuration_reference)

BOOST_AUTO_TEST_CASE(every_example_is_a_valid_configuration) {
  int example_count = 0;
  for (const auto& file : std::filesystem::directory_iterator(get_source_path("etc/examples"))) {
    BOOST_TEST(capture_error_message([&] { load_config(file.path()); }) == "(no error)");
    ++example_count;
  }
  BOOST_TEST(example_count >= 3);
}

BOOST_AUTO_TEST_CASE(every_key_is_documented) {
  const std::string page = read_file(get_source_path("docs/configuration.md"));
  BOOST_TEST(std::ranges::contains(list_valid_keys("@"), "memory"));
  for (const std::string& section : list_valid_keys("@")) {
    BOOST_TEST(page.contains("| `" + section), section);
    for (const auto& [value, separator] : {std::pair{"@", "."}, {"[@]", "[]."}}) {
      for (const std::string& key : list_valid_keys(std::format(R"({{"{}": {}}})", section, value)))
        BOOST_TEST(page.contains(std::format("`{}{}{}`", section, separator, key)), section << separator << key);
    }
  }
}

BOOST_AUTO_TEST_SUITE_END()
