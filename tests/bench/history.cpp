// Times `snugjob import` beside sqlite3's own import of the same file, and a cycle of `snugjob sync` on a small and a
// large history.
//
//   bench_history [IMPORTED_JOBS [LARGE_HISTORY]]
#include <format>
#include "timing.hpp"

namespace snugjob::testing {
namespace {

void time_import(std::int64_t jobs) {
  SyntheticSite site;
  const std::string file = site.write_file("sacct.txt", make_synthetic_sacct(0, jobs));
  const Cost sqlite = measure_median_cost([&] {
    std::filesystem::remove(site.get_path("plain.db"));
    return Process{{"sqlite3", site.get_path("plain.db"), ".import " + file + " jobs"}};
  });
  const Cost snugjob_cost = measure_median_cost([&] {
    std::filesystem::remove_all(site.get_path("state"));
    return site.make_command({"import", file});
  });
  print_costs(std::format("import of {} jobs", jobs), sqlite, snugjob_cost);
}

Cost time_sync_cycle(std::int64_t jobs, std::int64_t classes) {
  constexpr std::int64_t new_jobs = 1000;
  SyntheticSite site;
  site.fill_history(jobs, classes);
  return measure_median_cost([&] {
    site.write_file("sacct.txt", make_synthetic_sacct(std::exchange(jobs, jobs + new_jobs), new_jobs, classes));
    return site.make_command({"sync"});
  });
}

void time_history(std::int64_t imported, std::int64_t large) {
  print_cost_header("sqlite3", "snugjob");
  time_import(imported / 10);
  time_import(imported);
  print_cost_header(std::format("on {} jobs in 10000 classes", large / 100), "on these");
  const Cost small = time_sync_cycle(large / 100, 10'000);
  for (const auto& [jobs, classes] : {std::pair{large, 10'000}, {large / 20, 100'000}})
    print_costs(std::format("sync on {} jobs in {} classes", jobs, classes), small, time_sync_cycle(jobs, classes));
}

}  // namespace
}  // namespace snugjob::testing

int main(int argc, char** argv) try {
  snugjob::testing::time_history(argc > 1 ? std::stoll(argv[1]) : 1'000'000,
                                 argc > 2 ? std::stoll(argv[2]) : 10'000'000);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
