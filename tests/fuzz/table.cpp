// Fuzzes CSV. Any text must round-trip through a cell, and any job table that parses must be plannable.

#include "base/strings.hpp"
#include "formats/csv.hpp"
#include "fuzzing.hpp"
#include "generate/catalog_sources.hpp"
#include "plan/scaler.hpp"
#include "plan/workload.hpp"

using namespace snugjob;

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const std::string text(data, size);
  // The reader normalises CRLF to LF, so text with CRLF does not round-trip.
  if (!text.contains("\r\n")) {
    InputStream written("written", "a,b\n" + format_csv_row({"x" + text, "1"}));
    TableReader table(written, {"a", "b"});
    fuzzing::check_invariant(table.read_row() && table.get_text(table.find_column("a")) == "x" + text);
  }
  static const Catalog catalog({{.name = "a", .cpus = {2}, .memory = {100}, .preemptible = true, .price = 1},
                                {.name = "b", .cpus = {8}, .memory = {900}, .scratch = MiB{50}, .price = 3}});
  fuzzing::run_allowing_errors([&] {
    InputStream input("fuzz", text);
    provision::Workload workload(catalog);
    workload.add_table(input);
    provision::ScalerState state;
    constexpr std::int64_t max_packed_jobs = 1000;  // millions of jobs are valid, but take seconds to pack
    if (workload.job_count() <= max_packed_jobs) provision::make_plan(catalog.types, workload, {}, state);
  });
  static fuzzing::TemporaryDirectory temporary_directory;
  if (text.contains("nodes"))
    fuzzing::run_allowing_errors([&] { provision::read_plan(temporary_directory.write_file("plan.csv", text)); });
  return 0;
}
