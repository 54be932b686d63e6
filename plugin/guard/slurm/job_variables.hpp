// The environment variables that carry a loan between the parts of the guard, and Slurm's variables for memory.
#pragma once

#include <cstdint>
#include <format>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/strings.hpp"
#include "guard/policy/step_scaling.hpp"

namespace snugjob::guard {

// From a lowered job's batch step to srun.
inline constexpr const char* loan_variable = "SNUGJOB_LOAN";

// From srun to its step. With --export=NONE, srun passes on only SLURM_* variables.
inline constexpr const char* step_options_variable = "SLURM_SNUGJOB_STEP";

// Returns nothing unless `text` is `count` integers from `min_value` up, separated by slashes.
inline std::vector<std::int64_t> parse_integers(std::string_view text, std::size_t count, std::int64_t min_value) {
  std::vector<std::int64_t> numbers;
  for (const std::string_view field : split(text, '/')) {
    const std::int64_t number = parse_integer(field).value_or(-1);
    if (number < min_value || number > unbounded) return {};
    numbers.push_back(number);
  }
  return numbers.size() == count ? numbers : std::vector<std::int64_t>{};
}

inline std::string format_loan(std::uint32_t job_id, const Loan& loan) {
  return std::format("{}/{}/{}/{}/{}", job_id, loan.reserved.value, loan.requested.value, loan.reserved_cpus.value,
                     loan.requested_cpus.value);
}

// Returns the job id and the loan.
inline std::optional<std::pair<std::int64_t, Loan>> parse_loan(std::string_view text) {
  const auto numbers = parse_integers(text, 5, 1);
  if (numbers.empty()) return {};
  return std::pair(numbers[0], Loan{{numbers[1]}, {numbers[2]}, {numbers[3]}, {numbers[4]}});
}

// An option that is unset is written as 0.
inline std::string format_step_options(const StepOptions& options) {
  const MemoryRequest memory = options.memory.value_or(MemoryRequest{});
  return std::format("{}/{:d}/{}/{}/{:d}", memory.amount.value, memory.per == Per::cpu,
                     options.cpus_per_task.value_or(Cpus{0}).value, options.task_count.value_or(0), options.overcommit);
}

inline StepOptions parse_step_options(std::string_view text) {
  const auto numbers = parse_integers(text, 5, 0);
  StepOptions options;
  if (numbers.empty()) return options;
  if (numbers[0] > 0) options.memory = {MiB{numbers[0]}, numbers[1] != 0 ? Per::cpu : Per::node};
  if (numbers[2] > 0) options.cpus_per_task = Cpus{numbers[2]};
  if (numbers[3] > 0) options.task_count = numbers[3];
  options.overcommit = numbers[4] != 0;
  return options;
}

inline const char* get_memory_variable(Per per) { return per == Per::cpu ? "SLURM_MEM_PER_CPU" : "SLURM_MEM_PER_NODE"; }

}  // namespace snugjob::guard
