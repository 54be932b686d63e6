// Fuzzes the catalog parsers (cloud listings, Arvados and ParallelCluster YAML, snugjob's instance types and
// `slurmd -C`). Every renderer must accept a parsed catalog.

#include "base/strings.hpp"
#include "fuzzing.hpp"
#include "generate/parallelcluster.hpp"
#include "generate/render.hpp"
#include "generate/slurmd_hardware.hpp"

using namespace snugjob;
using namespace provision;

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const std::vector<NodeType> listed_types{
      {.name = "a", .cpus = {2}, .memory = {900}},
      {.name = "b", .cpus = {8}, .memory = {9000}, .scratch = MiB{50}, .gres = {{"gpu", "t4", 1}}}};
  const std::string text(data, size);
  fuzzing::run_allowing_errors([&] {
    SlurmdHardware hardware;
    const auto groups =
        make_node_groups(text.contains("SlurmQueues:")       ? read_compute_resources("fuzz", text, listed_types)
                         : hardware.add_output("fuzz", text) ? hardware.make_types()
                                                             : parse_catalog("fuzz", text, [](const std::string&) {}),
                         {}, {});
    format_groups_csv(groups);
    format_groups_json(groups);
    format_lsf_templates(groups);
    format_slurm_conf(groups, {}, {});
    format_gres_conf(groups, {});
  });
  return 0;
}
