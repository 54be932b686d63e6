#include "guard/slurm/step_record.hpp"

#include <algorithm>
#include <cstring>
#include <span>

#include "guard/slurm/spank_items.hpp"

namespace snugjob::guard {
namespace {

// The start of `struct spank_handle` (src/common/spank.c), which is the same from Slurm 22.05 to 26.11.
struct HandlePrefix {
  int magic;
  void* plugin;
  int phase;
  std::uint64_t* step_record;
};

constexpr int handle_magic = 0x00a5a500;

// In each of those releases, job_mem and step_mem are adjacent and within this many words of the record's start.
constexpr std::size_t searched_word_count = 80;

}  // namespace

StepMemory get_step_memory(spank_t spank) {
  const auto get_size = [&](spank_item_t name) {
    return MiB{static_cast<std::int64_t>(get_spank_item<std::uint64_t>(spank, name))};
  };
  return {get_size(S_JOB_ALLOC_MEM), get_size(S_STEP_ALLOC_MEM)};
}

// The record's layout is private, so the fields are found by their values and confirmed through the public interface.
void set_step_memory(spank_t spank, const StepMemory& memory) {
  const auto to_words = [](const StepMemory& sizes) {
    return std::array{static_cast<std::uint64_t>(sizes.job.value), static_cast<std::uint64_t>(sizes.step.value)};
  };
  const auto old_words = to_words(get_step_memory(spank));
  HandlePrefix handle{};
  std::memcpy(&handle, spank, sizeof handle);
  for (std::size_t index = 0; handle.magic == handle_magic && index < searched_word_count; ++index) {
    const std::span fields(handle.step_record + index, old_words.size());
    if (!std::ranges::equal(fields, old_words)) continue;
    std::ranges::copy(to_words(memory), fields.begin());
    if (get_step_memory(spank) == memory) return;
    std::ranges::copy(old_words, fields.begin());
  }
  throw SchedulerError("cannot find job_mem and step_mem in slurmstepd's step record");
}

}  // namespace snugjob::guard
