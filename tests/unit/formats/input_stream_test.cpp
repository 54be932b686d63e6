#include "formats/input_stream.hpp"

#include "support/checks.hpp"
#include "support/test_directory.hpp"

using namespace snugjob;
using namespace snugjob::testing;

namespace {

std::string encode_utf16(std::u16string_view text, bool is_big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(is_big_endian ? unit >> 8 : unit & 0xFF);
    bytes += static_cast<char>(is_big_endian ? unit & 0xFF : unit >> 8);
  }
  return bytes;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(input_stream)

// After the byte order mark, every block of the file ends inside a surrogate pair.
BOOST_AUTO_TEST_CASE(utf16_is_converted_across_block_boundaries) {
  std::u16string text = u"\uFEFF";
  for (int index = 0; index < 40'000; ++index) text += u"\U0001F600";
  TestDirectory directory;
  for (const bool is_big_endian : {false, true}) {
    const std::string bytes = encode_utf16(text + u"\r\n\u00E9", is_big_endian);
    for (const bool is_file : {false, true}) {
      InputStream input = is_file ? InputStream(directory.write_file("text", bytes)) : InputStream("text", bytes);
      BOOST_TEST((input.read_line() == repeat_text("\U0001F600", 40'000)));
      BOOST_TEST(input.read_remaining(100) == "\u00E9");
    }
  }
}

BOOST_AUTO_TEST_CASE(truncated_utf16_is_rejected) {
  TestDirectory directory;
  const std::string path = directory.write_file("text", encode_utf16(u"\uFEFFab", false) + "c");
  BOOST_TEST(contains_text(capture_error_message([&] { InputStream(path).read_remaining(100); }), "truncated"));
}

BOOST_AUTO_TEST_SUITE_END()
