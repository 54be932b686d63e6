// Fuzzes an LSF parameter file, resource requirement or script through the decision, the rejection message and
// lowering. The modify file must round-trip.

#include "base/strings.hpp"
#include "fuzzing.hpp"
#include "lsf/bsub_command.hpp"
#include "lsf/options_to_job.hpp"
#include "lsf/rewrite.hpp"

namespace {

using namespace snugjob;

void process_submission(const lsf::JobOptions& options, const lsf::ClusterSettings& settings) {
  static const Catalog catalog({{.name = "a",
                                 .count = 2,
                                 .cpus = {8},
                                 .memory = {4000},
                                 .scratch = MiB{100},
                                 .features = {"fast"},
                                 .attributes = {{"model", "x"}},
                                 .nodes = {"a"}}});
  lsf::find_referenced_hosts(options);
  const Decision decision = decide_job(lsf::to_job(options, settings, catalog), {}, catalog, nullptr);
  if (decision.rejection) {
    format_rejection(*decision.rejection, [&](const Suggestion& suggestion) {
      return lsf::format_options(suggestion, options, settings, catalog);
    });
  }
  const lsf::JobOptions lowered = lsf::set_memory_reservation(options, settings, MiB{100});
  lsf::JobOptions reparsed = options;
  const auto changes = lsf::format_modify_file(options, lowered);
  if (!changes) return;
  lsf::apply_modify_file(*changes, reparsed);
  fuzzing::check_invariant(reparsed == lowered);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const std::string_view text(data, size);
  const lsf::ClusterSettings settings =
      size % 2 == 0 ? lsf::ClusterSettings{} : lsf::ClusterSettings{.unit_mib = 1024, .reserve_per = Per::task};
  fuzzing::run_allowing_errors([&] {
    if (text.contains("LSB_")) return process_submission(lsf::parse_parameter_file(text), settings);
    if (text.contains("BSUB"))
      return process_submission(lsf::read_command_line({"bsub"}, [&] { return std::string(text); }), settings);
    process_submission({.requirement = std::string(text), .min_tasks = "4"}, settings);
  });
  return 0;
}
