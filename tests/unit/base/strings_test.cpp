#include "support/checks.hpp"

using namespace snugjob;

BOOST_AUTO_TEST_SUITE(strings)

BOOST_AUTO_TEST_CASE(sanitize_text_replaces_control_characters_and_keeps_other_unicode) {
  BOOST_TEST(sanitize_text(std::string("\0\n\033[2J\x7F", 7)) == "???[2J?");
  BOOST_TEST(sanitize_text("\u009B2J \u2028 \xE2\x80\xAE\xE2\x80\xAC") == "?2J ? ??");
  BOOST_TEST(sanitize_text("größe\u00A0比对…") == "größe\u00A0比对…");
}

BOOST_AUTO_TEST_CASE(nul_in_file_name_does_not_truncate_error_message) {
  BOOST_TEST(std::string(InputError(std::string("\0job\n.sh", 8), 3, "why").what()) == "?job?.sh:3: why");
}

BOOST_AUTO_TEST_CASE(sanitize_text_truncates_at_utf8_boundary) { BOOST_TEST(sanitize_text("比对", 4) == "比..."); }

BOOST_AUTO_TEST_CASE(split_keeps_empty_fields) {
  using Fields = std::vector<std::string_view>;
  BOOST_TEST(split("", ',') == Fields({""}));
  BOOST_TEST(split("a", ',') == Fields({"a"}));
  BOOST_TEST(split(",a,,bc,", ',') == Fields({"", "a", "", "bc", ""}));
}

BOOST_AUTO_TEST_CASE(ends_with_uuid_accepts_either_case_and_requires_hex_groups) {
  BOOST_TEST(ends_with_uuid("0f8fad5b-d9cb-469f-a165-70867728950e"));
  BOOST_TEST(ends_with_uuid("run_0F8FAD5B-D9CB-469F-A165-70867728950E"));
  BOOST_TEST(!ends_with_uuid("f8fad5b-d9cb-469f-a165-70867728950e"));
  BOOST_TEST(!ends_with_uuid(std::string(36, '-')));
}

BOOST_AUTO_TEST_SUITE_END()
