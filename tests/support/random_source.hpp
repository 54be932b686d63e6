// A seeded random source for property tests, with the same sequence on every standard library.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>
#include <vector>

namespace snugjob::testing {

class RandomSource {
 public:
  explicit RandomSource(std::uint64_t seed) : engine_(seed) {}

  std::int64_t pick_integer(std::int64_t min_value, std::int64_t max_value) {
    return min_value + static_cast<std::int64_t>(engine_() % (max_value - min_value + 1));
  }
  bool pick_bool(int true_percent) { return pick_integer(1, 100) <= true_percent; }

  template <typename Item>
  Item pick(const std::vector<Item>& items) {
    return items.at(engine_() % items.size());
  }

  template <typename Item>
  Item pick(std::initializer_list<Item> items) {
    return pick(std::vector<Item>(items));
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace snugjob::testing
