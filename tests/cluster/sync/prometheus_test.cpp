// `import` against a real Prometheus, which serves synthetic samples over TLS on the sandbox's loopback interface.

#include <csignal>
#include <format>
#include <future>
#include <thread>

#include "cluster/support/test_cluster.hpp"
#include "history/store.hpp"
#include "http/http_client.hpp"
#include "os/clock.hpp"
#include "support/checks.hpp"
#include "support/test_directory.hpp"

using namespace snugjob;
using namespace snugjob::testing;

struct PrometheusFixture : TestDirectory {
  PrometheusFixture() {
    capture_output({{"promtool", "tsdb", "create-blocks-from", "openmetrics", write_file("samples", format_samples()),
                     get_path("data")}});
    capture_output(
        {{"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-subj",
          "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", get_path("key"), "-out", get_path("cert")}});
    server_pid = std::stoi(capture_output(
        {{"sh", "-c", "\"$@\" >/dev/null 2>&1 & echo $!", "sh", "prometheus", "--web.listen-address=127.0.0.1:9090",
          "--config.file=" + write_file("empty.yml", ""), "--storage.tsdb.path=" + get_path("data"),
          "--web.config.file=" + write_file("web.yml", "tls_server_config: {cert_file: cert, key_file: key}\n")}}));
    BOOST_TEST_REQUIRE(wait_until([&] {
      return !capture_error_message([&] {
                fetch_url("https://127.0.0.1:9090/-/ready", {.attempts = 1, .ca_file = get_path("cert")});
              }).contains("127.0.0.1");
    }));
  }
  PrometheusFixture(const PrometheusFixture&) = delete;
  PrometheusFixture& operator=(const PrometheusFixture&) = delete;
  ~PrometheusFixture() { ::kill(server_pid, SIGKILL); }

  // Job 31 runs for 1200 s on 1.5 CPUs, and uses 1 GiB except for one sample of 3 GiB. Job 33 has 7 GiB of shared
  // memory.
  [[nodiscard]] std::string format_samples() const {
    std::string text;
    for (std::int64_t offset_seconds = 10; offset_seconds < 1200; offset_seconds += 30) {
      text += std::format("cgroup_memory_rss_bytes{{jobid=\"31\"}} {} {}\n",
                          std::int64_t{offset_seconds == 610 ? 3 : 1} << 30, start + offset_seconds);
    }
    for (std::int64_t offset_seconds = 10; offset_seconds < 1200; offset_seconds += 30) {
      text += std::format("cgroup_cpu_total_seconds{{jobid=\"31\"}} {} {}\n", offset_seconds * 3 / 2,
                          start + offset_seconds);
    }
    for (const auto& [metric, gib] : {std::pair("rss", 1), std::pair("shmem", 7)}) {
      for (std::int64_t offset_seconds = 10; offset_seconds < 1200; offset_seconds += 30) {
        text += std::format("cgroup_memory_{}_bytes{{jobid=\"33\"}} {} {}\n", metric, std::int64_t{gib} << 30,
                            start + offset_seconds);
      }
    }
    return text + "# EOF\n";
  }

  // Imports task 30_1 (raw id 31), whose MaxRSS equals its limit because of page cache, job 32, which has no
  // samples, and job 33.
  ProcessResult run_import(std::string_view settings) {
    write_file(
        "snugjob.json",
        std::format(R"({{"state_dir": "state", "prometheus": {{"url": "https://127.0.0.1:9090", {}}}}})", settings));
    return run_snugjob({"import", "-"}, std::format("JobID|JobIDRaw|State|Start|End|ReqMem|MaxRSS\n"
                                                    "30_1|31|COMPLETED|{0}|{1}|10G|10G\n32|32|COMPLETED|{0}|{1}|10G|\n"
                                                    "33|33|COMPLETED|{0}|{1}|10G|\n",
                                                    start, start + 1200));
  }

  [[nodiscard]] std::vector<FinishedJob> read_stored_jobs() const {
    std::vector<FinishedJob> jobs;
    History(get_path("state")).for_each_job(0, [&](const FinishedJob& job) { jobs.push_back(job); });
    return jobs;
  }

  std::int64_t start = (get_current_time() - days(1)).value;
  pid_t server_pid = 0;
};

BOOST_FIXTURE_TEST_SUITE(prometheus, PrometheusFixture)

BOOST_AUTO_TEST_CASE(jobs_are_postponed_on_untrusted_certificate_or_query_error) {
  const ProcessResult untrusted = run_import(R"("timeout_seconds": 30)");
  BOOST_TEST(untrusted.status == 2);
  BOOST_TEST(contains_text(untrusted.errors, "3 jobs postponed"));
  BOOST_TEST(contains_text(untrusted.errors, "certificate"));
  BOOST_TEST(contains_text(run_import(R"("ca_file": "cert", "cpu_query": "rate(")").errors, "parse error"));
  BOOST_TEST(read_stored_jobs().empty());

  BOOST_TEST(run_import(R"("ca_file": "cert")").status == 0);
  const std::vector<FinishedJob> jobs = read_stored_jobs();
  BOOST_TEST_REQUIRE(jobs.size() == 3U);
  BOOST_TEST(jobs[0].peak_memory == gibibytes(3));
  BOOST_TEST(!jobs[0].peak_at_limit);
  BOOST_TEST(jobs[0].mean_cpus.value_or(0) == 1.5, boost::test_tools::tolerance(0.02));
  BOOST_TEST((!jobs[1].peak_memory && !jobs[1].mean_cpus));
  BOOST_TEST(jobs[2].peak_memory == gibibytes(8));
}

BOOST_AUTO_TEST_CASE(unresponsive_server_times_out_and_retry_succeeds_after_recovery) {
  const auto import_with_short_timeout = [&] { return run_import(R"("ca_file": "cert", "timeout_seconds": 1)"); };
  ::kill(server_pid, SIGSTOP);
  BOOST_TEST(contains_text(to_lowercase(import_with_short_timeout().errors), "time"));
  BOOST_TEST(read_stored_jobs().empty());

  auto result = std::async(std::launch::async, import_with_short_timeout);
  std::this_thread::sleep_for(std::chrono::milliseconds(1300));
  ::kill(server_pid, SIGCONT);
  BOOST_TEST(result.get().status == 0);
  BOOST_TEST(read_stored_jobs().at(0).peak_memory == gibibytes(3));
}

BOOST_AUTO_TEST_SUITE_END()
