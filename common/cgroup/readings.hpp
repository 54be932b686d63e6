// What is read from a cgroup.
#pragma once

#include <chrono>
#include <optional>

#include "base/units.hpp"

namespace snugjob {

using CpuTime = std::chrono::duration<double>;

struct MemoryReading {
  Bytes resident;  // anonymous and shared memory
  Bytes shared;    // the part of resident in tmpfs files and shared mappings
  Bytes swapped;
  Bytes cache;                        // all charged memory that is not in resident
  Bytes reclaimable;                  // the part of cache that the kernel can free
  Bytes mapped_files;                 // the part of cache that counts towards processes' RSS
  std::optional<Bytes> peak_charged;  // includes cache; on cgroup v2, requires Linux 5.19

  [[nodiscard]] Bytes get_unreclaimable() const { return resident + swapped; }
};

}  // namespace snugjob
