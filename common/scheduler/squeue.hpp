// Builds squeue's output format and parses its output into ListedJob values.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "scheduler/client.hpp"

namespace snugjob {

// Parses `squeue --array` with timestamps in seconds since the epoch. Without --array, squeue folds a modified or
// requeued task into its array's other pending tasks. This class therefore does the merging itself, and only for tasks
// that share one job record in the controller (the same JobId).
class SqueueReader {
 public:
  explicit SqueueReader(std::string delimiter) : delimiter_(std::move(delimiter)) {}

  // Returns the --Format value: every field at full width, followed by the delimiter.
  [[nodiscard]] std::string build_format() const;

  // Accepts squeue's output in chunks of any size.
  void feed(std::string_view chunk);

  std::vector<ListedJob> finish();

 private:
  using TaskRanges = std::vector<std::pair<std::int64_t, std::int64_t>>;

  struct ArrayEntry {
    std::size_t job_index = 0;  // into jobs_
    TaskRanges task_ranges;
  };

  // The reversed delimiter: equally unpredictable, but distinct from it.
  [[nodiscard]] std::string get_row_terminator() const { return {delimiter_.rbegin(), delimiter_.rend()}; }
  void add_row(std::string_view text);

  std::string delimiter_;
  std::string buffer_;
  std::vector<ListedJob> jobs_;
  std::unordered_map<std::string, ArrayEntry> arrays_;  // keyed by JobId
};

}  // namespace snugjob
