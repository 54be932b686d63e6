// Finds several fixed strings in one pass over a text. A separate search for each would take a third of the submit
// hook's time on a script of 10 kB.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace snugjob {

// Finds where a marker may start, from its first four characters, for many positions at a time. The markers are spread
// over eight buckets, and the low four bits of each character are looked up in a table of the buckets that have them
// there.
class MarkerFilter {
 public:
  static constexpr std::size_t bucket_count = 8;
  static constexpr std::size_t prefix_length = 4;
  using Tables = std::array<std::array<std::uint8_t, 16>, prefix_length>;

  struct Candidate {
    std::size_t position;  // at least the size of the text if there is none
    unsigned bucket_bits;
  };

  constexpr void add_marker(std::string_view marker, std::size_t bucket) {
    for (std::size_t offset = 0; offset < prefix_length; ++offset)
      tables_[offset][marker.at(offset) & 0xF] |= 1U << bucket;
  }

  [[nodiscard]] Candidate find_candidate(std::string_view text, std::size_t start) const;

 private:
  Tables tables_{};
};

template <std::size_t MarkerCount>
class MarkerSearch {
 public:
  // Each marker must have at least four characters.
  consteval explicit MarkerSearch(const std::array<std::string_view, MarkerCount>& markers) : markers_(markers) {
    for (std::size_t index = 0; index < MarkerCount; ++index)
      filter_.add_marker(markers[index], index % MarkerFilter::bucket_count);
  }

  // Calls `visit` with the marker's index and the text after it, for each occurrence in order. `visit` returns the
  // number of bytes in which to ignore further occurrences of that marker.
  template <typename Visit>
  void for_each_match(std::string_view text, const Visit& visit) const {
    std::array<std::size_t, MarkerCount> resume_positions{};
    for (auto candidate = filter_.find_candidate(text, 0); candidate.position < text.size();
         candidate = filter_.find_candidate(text, candidate.position + 1)) {
      for (std::size_t index = 0; index < MarkerCount; ++index) {
        if ((candidate.bucket_bits >> (index % MarkerFilter::bucket_count) & 1U) == 0 ||
            candidate.position < resume_positions[index] ||
            !text.substr(candidate.position).starts_with(markers_[index]))
          continue;
        const std::size_t end = candidate.position + markers_[index].size();
        resume_positions[index] = end + visit(index, text.substr(end));
      }
    }
  }

 private:
  std::array<std::string_view, MarkerCount> markers_;
  MarkerFilter filter_;
};

}  // namespace snugjob
