#include "core/classify/marker_search.hpp"

#include "support/checks.hpp"
#include "support/random_source.hpp"

using namespace snugjob;
using namespace snugjob::testing;

BOOST_AUTO_TEST_SUITE(marker_search)

BOOST_AUTO_TEST_CASE(matches_equal_those_of_string_find) {
  static constexpr auto markers = std::to_array<std::string_view>({"abab", "aaaa", "abba\xff", "baaabbb"});
  constexpr MarkerSearch search(markers);
  RandomSource random(1);
  std::size_t match_count = 0;
  for (int round = 0; round < 2000; ++round) {
    std::string text;
    for (std::int64_t length = random.pick_integer(0, 100); length > 0; --length)
      text += random.pick({'a', 'a', 'a', 'b', 'b', '\xff'});
    const auto skipped_length = static_cast<std::size_t>(random.pick({0, 0, 3, 40}));
    std::array<std::vector<std::size_t>, markers.size()> expected_ends, ends;
    for (std::size_t index = 0; index < markers.size(); ++index) {
      for (std::size_t start = text.find(markers[index]); start != std::string::npos;
           start = text.find(markers[index], expected_ends[index].back() + skipped_length))
        expected_ends[index].push_back(start + markers[index].size());
    }
    search.for_each_match(text, [&](std::size_t index, std::string_view rest) {
      ends.at(index).push_back(text.size() - rest.size());
      ++match_count;
      return skipped_length;
    });
    BOOST_TEST_REQUIRE((ends == expected_ends), text);
  }
  BOOST_TEST(match_count > 2000U);
}

BOOST_AUTO_TEST_SUITE_END()
