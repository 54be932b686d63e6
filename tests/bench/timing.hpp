// Times whole processes, and a site of synthetic jobs to run them on.
#pragma once

#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <print>

#include "history/store.hpp"
#include "os/clock.hpp"
#include "support/fake_slurm.hpp"

namespace snugjob::testing {

struct Cost {
  double seconds = 0;
  double cpu_seconds = 0;  // with those of its children. Other work on the machine affects this less
  double peak_mib = 0;
  std::string output;
};

inline double get_children_cpu_seconds() {
  rusage usage{};
  ::getrusage(RUSAGE_CHILDREN, &usage);
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

// Through GNU time, because the peak of a child of ours would start from our own.
inline Cost measure_one_run(Process process, int status) {
  process.arguments.insert(process.arguments.begin(), {"/usr/bin/time", "--format= %M"});
  process.timeout = hours(1);
  const double cpu_before = get_children_cpu_seconds();
  const auto start = std::chrono::steady_clock::now();
  ProcessResult result = run_process(process);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  if (result.status != status) throw InputError(join(process.arguments, " "), result.output + result.errors);
  return {elapsed.count(), get_children_cpu_seconds() - cpu_before,
          parse_double(split_tokens(result.errors).back()).value_or(0) / 1024, std::move(result.output)};
}

// The median of as many runs as start within three seconds, and 21 at most. `prepare` sets each up, untimed.
template <typename Prepare>
Cost measure_median_cost(const Prepare& prepare, int status = 0) {
  std::vector<Cost> runs;
  double total_seconds = 0;
  while (total_seconds < 3 && runs.size() < 21)
    total_seconds += runs.emplace_back(measure_one_run(prepare(), status)).seconds;
  std::ranges::sort(runs, {}, &Cost::seconds);
  return runs[runs.size() / 2];
}

// A row of a Markdown table, with the ratios of the second to the first.
inline void print_costs(std::string_view title, const Cost& first, const Cost& second) {
  std::print("| {} | {:.3f} | {:.3f} | {:.2f} | {:.3f} | {:.3f} | {:.2f} | {:.0f} | {:.0f} | {:.1f} |\n", title,
             first.seconds, second.seconds, second.seconds / first.seconds, first.cpu_seconds, second.cpu_seconds,
             second.cpu_seconds / first.cpu_seconds, first.peak_mib, second.peak_mib, second.peak_mib / first.peak_mib);
  std::fflush(stdout);
}

inline void print_cost_header(std::string_view first, std::string_view second) {
  std::print("\n| | Seconds, {0} | {1} | Ratio | CPU seconds, {0} | {1} | Ratio | MiB, {0} | {1} | Ratio |\n", first,
             second);
  std::print("|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|\n");
}

struct SyntheticSite : FakeSlurm {
  [[nodiscard]] Cost measure_command(const std::vector<std::string>& arguments, int status = 0) const {
    return measure_median_cost([&] { return make_command(arguments); }, status);
  }

  // Fills the history, and publishes the model with a first sync cycle.
  void fill_history(std::int64_t jobs, std::int64_t classes) {
    {
      History history(get_path("state"));
      HistoryUpdate update(history, days(365), get_current_time());
      for (std::int64_t number = 0; number < jobs; ++number) update.add(make_synthetic_job(number, classes));
      update.commit();
    }
    capture_output(make_command({"sync"}));
  }
};

}  // namespace snugjob::testing
