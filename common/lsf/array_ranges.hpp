// Job ids of array elements, and the index lists that LSF's commands accept.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace snugjob::lsf {

// Returns 3 for "7[3]" or "sweep[3]", and 0 if `text` does not end in an index.
std::int64_t get_array_index(std::string_view text);

struct JobIdRange {
  std::string argument;          // "7[1-200,305]", or "8"
  std::vector<std::string> ids;  // the jobs that it addresses
};

// Merges the elements of each array into as few arguments as LSF accepts.
std::vector<JobIdRange> merge_job_ids(const std::vector<std::string>& ids);

}  // namespace snugjob::lsf
