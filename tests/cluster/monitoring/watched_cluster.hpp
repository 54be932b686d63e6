// A cluster with the hook. alice and bob each have 60 runs of "align", which requested 2000 MiB and used about 100.
#pragma once

#include <format>

#include "cluster/support/test_cluster.hpp"
#include "os/clock.hpp"
#include "os/file.hpp"
#include "support/checks.hpp"

namespace snugjob::testing {

class MonitoredCluster : public TestCluster {
 public:
  explicit MonitoredCluster(ClusterOptions options = {}) : TestCluster(enable_hook(std::move(options))) {
    std::string trace = "job_id,submit_s,start_s,end_s,user,name,req_cpus,req_mem_mib,peak_mem_mib,state\n";
    for (int job = 0; job < 120; ++job) {
      const std::int64_t start = get_current_time().value - std::int64_t{600} * (121 - job);
      trace += std::format("old{0},{1},{1},{2},{3},align,1,2000,{4},completed\n", job, start, start + 300,
                           job % 2 == 0 ? "alice" : "bob", 100 + job % 7);
    }
    get_output({"snugjob", "import", "-"}, User::root, trace);
    BOOST_TEST_REQUIRE(wait_until([&] { return is_lowered({}, User::bob); }));
  }

  // Writes `settings` in addition to those that enable lowering. The hook reloads the file asynchronously.
  static void write_config(std::string_view settings) { write_file_atomically(snugjob_json, format_config(settings)); }

  std::string submit_align_job(Arguments options = {}, User user = User::alice) const {
    options.insert(options.begin(), {"--hold", "--job-name=align", "--mem=2000", "--wrap=true"});
    return submit(options, user);
  }

  [[nodiscard]] bool is_lowered(Arguments options = {}, User user = User::alice) const {
    return get_job_field(submit_align_job(std::move(options), user), "MinMemoryNode") != "2000M";
  }

  // Repeats `snugjob sync` until the output of `snugjob explain`, run as `user`, contains expected_text.
  [[nodiscard]] bool wait_for_explanation(const std::string& job, std::string_view expected_text,
                                          User user = User::alice) const {
    return wait_until(
        [&] {
          get_output({"snugjob", "sync"});
          return get_output({"snugjob", "explain", job}, user).contains(expected_text);
        },
        Seconds{60});
  }

 private:
  static std::string format_config(std::string_view settings) {
    return std::format(R"({{"memory": {{"unprotected": "allow"}}{}{}}})", settings.empty() ? "" : ", ", settings);
  }

  static ClusterOptions enable_hook(ClusterOptions options) {
    options.plugin = true;
    options.snugjob_json = format_config("");
    return options;
  }
};

}  // namespace snugjob::testing
