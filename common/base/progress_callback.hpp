// How a long computation reports its progress to the caller.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace snugjob {

// Called as often as once per job. `total_jobs` is 0 if unknown.
using ProgressCallback =
    std::function<void(std::string_view stage, std::int64_t completed_jobs, std::int64_t total_jobs)>;

inline void ignore_progress(std::string_view /*stage*/, std::int64_t /*completed_jobs*/, std::int64_t /*total_jobs*/) {}

}  // namespace snugjob
