// Fuzzes the JSON files in state_dir. Users can write to their own spool file, so every decision log entry that parses
// must also be explainable.

#include "base/strings.hpp"
#include "explain/job_explanation.hpp"
#include "fuzzing.hpp"
#include "plan/scaler.hpp"
#include "state/counters.hpp"
#include "state/suspensions.hpp"

using namespace snugjob;

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static fuzzing::TemporaryDirectory temporary_directory;
  const std::string_view text(data, size);
  fuzzing::run_allowing_errors([&] {
    if (text.contains("\"suspensions\"")) {
      temporary_directory.write_file("suspensions.json", text);
      read_suspensions(temporary_directory.directory());
    } else if (text.contains("\"totals\"")) {
      temporary_directory.write_file("record/tallies.json", text);
      const Counters counters(temporary_directory.directory());
    } else if (text.contains("\"types\"")) {
      provision::load_scaler_state(temporary_directory.write_file("plan.json", text));
    } else {
      to_text(make_job_explanation(parse_log_entry(text), "alice"));
    }
  });
  return 0;
}
