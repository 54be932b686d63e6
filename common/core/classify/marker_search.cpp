#include "core/classify/marker_search.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace snugjob {
namespace {

using ByteVector = std::uint8_t __attribute__((vector_size(16)));

[[gnu::always_inline]] inline ByteVector look_up_bytes(const std::array<std::uint8_t, 16>& table,
                                                       const char* characters) {
  ByteVector indices;
  std::memcpy(&indices, characters, sizeof indices);
  indices &= 0xF;
#ifdef __clang__
  return __builtin_shufflevector(std::bit_cast<ByteVector>(table), indices);
#else
  return __builtin_shuffle(std::bit_cast<ByteVector>(table), indices);
#endif
}

[[gnu::always_inline]] inline MarkerFilter::Candidate scan_blocks(const MarkerFilter::Tables& tables,
                                                                  std::string_view text, std::size_t start) {
  constexpr std::size_t prefix_length = MarkerFilter::prefix_length;
  constexpr std::size_t vector_count = 4;
  constexpr std::size_t block_size = vector_count * sizeof(ByteVector);
  std::array<char, block_size + prefix_length> padded_end;
  for (; start < text.size(); start += block_size) {
    const char* block = &text[start];
    if (text.size() - start < padded_end.size()) {
      padded_end = {};
      text.copy(padded_end.data(), padded_end.size(), start);
      block = padded_end.data();
    }
    std::array<ByteVector, vector_count> buckets;
    ByteVector all_buckets{};
#pragma GCC unroll 4
    for (std::size_t index = 0; index < vector_count; ++index) {
      buckets[index] = ~ByteVector{};
#pragma GCC unroll 4
      for (std::size_t offset = 0; offset < prefix_length; ++offset)
        buckets[index] &= look_up_bytes(tables[offset], block + index * sizeof(ByteVector) + offset);
      all_buckets |= buckets[index];
    }
    if (const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(all_buckets); (halves[0] | halves[1]) == 0)
      continue;
    const auto bytes = std::bit_cast<std::array<std::uint8_t, block_size>>(buckets);
    const auto* const first = std::ranges::find_if(bytes, std::identity());
    return {start + static_cast<std::size_t>(first - bytes.data()), *first};
  }
  return {text.size(), 0};
}

#ifdef __x86_64__
// SSSE3 makes the table lookup one instruction. QEMU's default processor lacks it, and a controller may run there.
[[gnu::target("ssse3")]] MarkerFilter::Candidate scan_blocks_with_ssse3(const MarkerFilter::Tables& tables,
                                                                        std::string_view text, std::size_t start) {
  return scan_blocks(tables, text, start);
}
#endif

}  // namespace

MarkerFilter::Candidate MarkerFilter::find_candidate(std::string_view text, std::size_t start) const {
#ifdef __x86_64__
  if (__builtin_cpu_supports("ssse3")) return scan_blocks_with_ssse3(tables_, text, start);
#endif
  return scan_blocks(tables_, text, start);
}

}  // namespace snugjob
