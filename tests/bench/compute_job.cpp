// A job for benchmarks, which does a fixed amount of work and never sleeps.
//
//   bench_compute_job SEED PEAK_MIB SERIAL_UNITS PARALLEL_UNITS
//
// It grows to PEAK_MIB in four stages. One thread does SERIAL_UNITS of work in all, and each of two threads does
// PARALLEL_UNITS. A unit is a chain of multiplications, and a pass that rewrites 1 MiB. The job prints a checksum of
// its work to standard output, and its run time in seconds to standard error.

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <future>
#include <print>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

using Block = std::vector<std::uint64_t>;

constexpr std::size_t words_per_block = (std::size_t{1} << 20U) / sizeof(std::uint64_t);
constexpr int multiplications_per_unit = 60'000;
constexpr std::array<std::size_t, 4> stage_memory_percentages{30, 45, 60, 100};

std::uint64_t compute_units(std::span<Block> blocks, std::uint64_t state, std::size_t unit_count) {
  for (std::size_t unit = 0; unit < unit_count; ++unit) {
    for (int step = 0; step < multiplications_per_unit; ++step)
      state = (state ^ (state >> 29U)) * 0x9e3779b97f4a7c15 + 1;
    std::uint64_t sum = 0;
    for (std::uint64_t& word : blocks[unit % blocks.size()]) {
      sum += word;
      word += state;
    }
    state += sum;
  }
  return state;
}

std::uint64_t run_stages(std::uint64_t state, std::size_t peak_mib, std::size_t serial_units,
                         std::size_t parallel_units) {
  std::vector<Block> blocks;
  for (const std::size_t percentage : stage_memory_percentages) {
    while (blocks.size() < std::max<std::size_t>(2, peak_mib * percentage / 100))
      blocks.emplace_back(words_per_block, state);
    const std::span all_blocks(blocks);
    state = compute_units(all_blocks, state, serial_units / stage_memory_percentages.size());
    const std::size_t unit_count = parallel_units / stage_memory_percentages.size();
    const std::size_t middle = blocks.size() / 2;
    auto second_half = std::async(std::launch::async, compute_units, all_blocks.subspan(middle), ~state, unit_count);
    state = compute_units(all_blocks.first(middle), state, unit_count);
    state += second_half.get();
  }
  return state;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 5) throw std::invalid_argument("usage: bench_compute_job SEED PEAK_MIB SERIAL_UNITS PARALLEL_UNITS");
  const auto start = std::chrono::steady_clock::now();
  std::println("{:016x}",
               run_stages(std::stoul(argv[1]), std::stoul(argv[2]), std::stoul(argv[3]), std::stoul(argv[4])));
  std::println(stderr, "{}", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
