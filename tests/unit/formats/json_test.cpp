// The parser and the line writer agree with jsoncpp, which wrote the released files.
#include "formats/json.hpp"

#include <json/reader.h>

#include <format>

#include "formats/json_line.hpp"
#include "os/file.hpp"
#include "support/checks.hpp"
#include "support/test_directory.hpp"

using namespace snugjob;
using namespace snugjob::testing;

BOOST_AUTO_TEST_SUITE(json_format)

BOOST_AUTO_TEST_CASE(documents_have_the_values_that_jsoncpp_reads) {
  std::vector<std::string> texts{R"(/* c */ {"b": [1, -0, 2.0, 1e3, -9223372036854775808, 18446744073709551615, 1e30],
      "a": {"x": 1, "": null, "x": [true, false, {}, []]}, "s": "\u0000\ud83d\ude00\n\/é"} // end)"};
  for (const std::string& path : expand_glob(get_source_path("{etc/*,tests/compat/*/json}/*.json")))
    texts.push_back(read_file(path));
  BOOST_TEST(texts.size() > 5U);
  for (const std::string& text : texts) {
    Json::Value expected;
    BOOST_TEST_REQUIRE(Json::Reader().parse(text, expected, false));
    const JsonDocument document("f", text, JsonDocument::DuplicateKeys::last_wins);
    BOOST_TEST(to_json_line(document.get_root().raw()) == to_json_line(expected));
  }
}

BOOST_AUTO_TEST_CASE(members_of_a_large_object_are_found) {
  std::string text = "{";
  for (int number = 40; number > 0; --number) text += std::format(R"("k{0}": {0}.0,)", number);
  const JsonDocument document("f", text + R"("null": null})");
  for (int number = 1; number <= 40; ++number)
    BOOST_TEST(document.get_root().at(std::format("k{}", number)).get_integer(0) == number);
  for (const char* key : {"k", "k41", "null", "z"}) BOOST_TEST(!document.get_root().find(key).has_value(), key);
}

BOOST_AUTO_TEST_CASE(invalid_documents_are_rejected_with_their_line) {
  for (const char* text :
       {"\n", "\n1", "[\n1,]", "[]\n[]", "[\n1e999]", "[\n\"\\ud83d\"]", "{\"a\":1,\n\"a\":1}", "[\n/*"})
    BOOST_TEST(contains_text(capture_error_message([&] { JsonDocument("f", text); }), "f:2: not valid JSON"));
}

BOOST_AUTO_TEST_CASE(strings_are_written_as_ascii_and_read_back_unchanged) {
  std::string text = "é€😀";
  for (int code = 0; code < 128; ++code) text += static_cast<char>(code);
  const std::string json = format_json_strings({text, ""});
  BOOST_TEST(std::ranges::none_of(json, [](unsigned char c) { return c < ' ' || c >= 0x80; }));
  BOOST_TEST(JsonDocument("f", json).get_root().get_strings() == (std::vector<std::string>{text, ""}));
  BOOST_TEST(format_json_string("a\xff\"\xe2\x82") == R"("a\uFFFD\"\uFFFD\uFFFD")");
}

BOOST_AUTO_TEST_SUITE_END()
