// Fuzzes the accounting readers (sacct tables and JSON, lsb.acct, traces, Prometheus responses). Every parsed job must
// be valid.

#include "accounting/format_detection.hpp"
#include "accounting/prometheus.hpp"
#include "base/strings.hpp"
#include "fuzzing.hpp"

using namespace snugjob;

namespace {

void check_job_invariants(const FinishedJob& job) {
  fuzzing::check_invariant(job.end_time >= job.start_time && job.node_count >= 1 && job.peak_memory != MiB{0});
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  std::string text(data, size);
  fuzzing::run_allowing_errors([&] {
    if (text.contains("\"result\"")) {
      std::vector<FinishedJob> jobs{{.id = "7", .start_time = 100, .end_time = 900}};
      fill_from_prometheus(jobs, {}, [&](const std::string&, const HttpOptions&) { return text; });
      return check_job_invariants(jobs.front());
    }
    JobSink sink(check_job_invariants);
    sink.lsf_settings.unit_mib = 1;
    InputStream input("fuzz", text);
    read_history(input, sink);
  });
  return 0;
}
