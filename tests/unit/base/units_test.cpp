#include "base/units.hpp"

#include "support/checks.hpp"

using namespace snugjob;

BOOST_AUTO_TEST_SUITE(units)

BOOST_AUTO_TEST_CASE(parse_mebibytes_accepts_binary_and_decimal_suffixes) {
  BOOST_TEST(parse_mebibytes("1.5G", UnitBase::binary) == 1536.0);
  BOOST_TEST(parse_mebibytes(" 2 gib ", UnitBase::decimal) == 2048.0);
  BOOST_TEST(parse_mebibytes("2GB", UnitBase::binary) == 2048.0);
  BOOST_TEST(round_down_mib(*parse_mebibytes("640GB", UnitBase::decimal)) == MiB{610351});
  BOOST_TEST(parse_mebibytes("2048", UnitBase::binary, 1.0 / 1024) == 2.0);
}

BOOST_AUTO_TEST_CASE(parse_mebibytes_rejects_invalid_sizes) {
  for (const char* text : {"", "G", "-1", "1..2", "4 gigs", "1,5G", "nan"})
    BOOST_TEST(!parse_mebibytes(text, UnitBase::binary), text);
}

BOOST_AUTO_TEST_CASE(multiplication_and_rounding_saturate_at_unbounded) {
  BOOST_TEST(MiB{unbounded} * unbounded == MiB{unbounded});
  BOOST_TEST(round_up_mib(1e300) == MiB{unbounded});
}

BOOST_AUTO_TEST_CASE(to_string_formats_sizes_and_durations) {
  BOOST_TEST(to_string(gibibytes(16)) == "16 GiB (16384 MiB)");
  BOOST_TEST(to_string(MiB{15867}) == "15867 MiB");
  BOOST_TEST(to_string(days(1) + minutes(61)) == "1-01:01:00");
}

BOOST_AUTO_TEST_SUITE_END()
