// Compares `snugjob plan` with Toil's scaler on seeded queues.
//
//   bench_plan [MAX_JOBS]
#include <print>
#include "synthetic_queue.hpp"
#include "timing.hpp"

namespace snugjob::testing {
namespace {

struct Plan {
  double price = 0;
  double cpu_seconds = 0;
};

Plan run_snugjob_plan(const SyntheticSite& site) {
  const Cost cost = measure_one_run(site.make_command({"plan", "--jobs", site.get_path("jobs.csv"), "--json"}), 0);
  return {JsonDocument("plan", cost.output).get_root().at("price").get_number(0, 1e9), cost.cpu_seconds};
}

Plan run_toil_plan(const SyntheticSite& site) {
  const auto tokens =
      split_tokens(capture_output({.arguments = {"/usr/bin/python3", get_source_path("tests/bench/toil_scaler.py"),
                                                 site.get_path("snugjob.json"), site.get_path("jobs.csv")},
                                   .timeout = hours(2)}));
  return {parse_double(tokens.at(0)).value_or(0), parse_double(tokens.at(1)).value_or(0)};
}

void compare_plans(std::int64_t max_jobs) {
  SyntheticSite site;
  site.write_file("snugjob.json", make_priced_types_json());
  std::vector<double> ratios;
  for (unsigned seed = 1; seed <= 30; ++seed) {
    site.write_file("jobs.csv", make_mixed_queue_csv(std::int64_t{seed} * seed, seed % 2 == 0, seed));
    ratios.push_back(run_snugjob_plan(site).price / run_toil_plan(site).price);
  }
  std::ranges::sort(ratios);
  std::print("30 queues of 1 to 900 jobs: {:.0f}% to {:.0f}% of Toil's price, median {:.0f}%\n", 100 * ratios.front(),
             100 * ratios.back(), 100 * ratios[ratios.size() / 2]);

  std::print(
      "\n| Jobs | Memory sizes | snugjob | Toil | snugjob's price | Toil's price |\n|--:|---|--:|--:|--:|--:|\n");
  for (std::int64_t jobs = 1000; jobs <= max_jobs; jobs *= 10) {
    for (const bool round_sizes : {true, false}) {
      site.write_file("jobs.csv", make_mixed_queue_csv(jobs, round_sizes, 99));
      const Plan snugjob_plan = run_snugjob_plan(site), toil_plan = run_toil_plan(site);
      std::print("| {} | {} | {:.2f} s | {:.2f} s | {:.0f} | {:.0f} |\n", jobs, round_sizes ? "round" : "any",
                 snugjob_plan.cpu_seconds, toil_plan.cpu_seconds, snugjob_plan.price, toil_plan.price);
      std::fflush(stdout);
    }
  }
}

}  // namespace
}  // namespace snugjob::testing

int main(int argc, char** argv) try {
  snugjob::testing::compare_plans(argc > 1 ? std::stoll(argv[1]) : 10'000);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
