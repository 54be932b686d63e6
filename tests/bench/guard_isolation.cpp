// Times an unchanged CPU-bound job on one of two cores, beside another unchanged job and beside a borrower that was
// running on both cores. A virtual machine's speed drifts by more than the effect, so the job stops and continues its
// neighbour many times, and each timing with the neighbour is divided by the one just before, without it.
//
//   tests/cluster/sandbox build/tests/bench/bench_guard_isolation

#include <cmath>
#include <print>

#include "cluster/support/guarded_node.hpp"
#include "two_core_node.hpp"

namespace snugjob::testing {
namespace {

constexpr int pair_count = 201;
constexpr double timed_seconds = 0.08;

std::string start_neighbour(const GuardedNode& node, bool is_borrower) {
  std::filesystem::remove(GuardedNode::get_home_path("began"));
  Stamp stamp = make_lowered_stamp(100, 500);
  stamp.requested_cpus = bench_node_cpus;
  stamp.granted_cpus = Cpus{1};
  const std::string script = "echo $$ >neighbour; exec stress_job touch began spin 4 600";
  std::string job_id =
      is_borrower ? node.submit_stamped(stamp, script, {"--time=10"}) : node.submit_unchanged(100, script);
  GuardedNode::wait_for_file("began");
  return job_id;
}

// Returns the sorted ratios of the time beside the neighbour to the time alone.
std::vector<double> measure_time_ratios(const GuardedNode& node, bool is_borrower, std::int64_t unit_count) {
  const std::string neighbour_id = start_neighbour(node, is_borrower);
  std::filesystem::remove(GuardedNode::get_home_path("done"));
  const std::string job_id = node.submit_unchanged(
      100, std::format("for signal in $(yes STOP CONT | head -n {}); do kill -$signal $(cat neighbour); "
                       "bench_compute_job 0 2 {} 0 >/dev/null; done; : >done",
                       pair_count, unit_count));
  GuardedNode::wait_for_file("done");
  node.wait_for_state(job_id, "COMPLETED");
  node.get_output({"scancel", neighbour_id});
  node.wait_for_state(neighbour_id, "CANCELLED");
  const std::vector<std::string> timings = split_tokens(GuardedNode::read_job_output(job_id));
  std::vector<double> ratios;
  for (std::size_t index = 0; index < timings.size(); index += 2)
    ratios.push_back(parse_double(timings.at(index + 1)).value() / parse_double(timings[index]).value());
  std::ranges::sort(ratios);
  return ratios;
}

void run_benchmark() {
  const std::int64_t unit_count = std::llround(timed_seconds * measure_units_per_second());
  const GuardedNode node(make_two_core_options());
  for (const bool is_borrower : {false, true}) {
    const std::vector<double> ratios = measure_time_ratios(node, is_borrower, unit_count);
    const auto get_percentage = [&](int rank_offset) { return 100 * (ratios.at(pair_count / 2 + rank_offset) - 1); };
    const auto interval_ranks = static_cast<int>(std::ceil(0.98 * std::sqrt(pair_count)));
    std::println("beside {}: {:+.1f}%, the median of {} pairs; 95% confidence interval {:+.1f}% to {:+.1f}%",
                 is_borrower ? "a borrower" : "an unchanged job", get_percentage(0), pair_count,
                 get_percentage(-interval_ranks), get_percentage(interval_ranks));
  }
}

}  // namespace
}  // namespace snugjob::testing

int main() try { snugjob::testing::run_benchmark(); } catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
