// Fuzzes slurm.conf, and decides a job on the resulting catalog. The text after the first '~' serves as gres.conf, as
// every included file and as scontrol output.

#include "slurm/slurm_conf.hpp"

#include "base/strings.hpp"
#include "core/decision/decision.hpp"
#include "fuzzing.hpp"

using namespace snugjob;

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const auto files = split_once({data, size}, '~');
  const auto read_conf_file = [&](const std::string& path) {
    return std::string(path == "slurm.conf" ? files.first : files.second);
  };
  fuzzing::run_allowing_errors([&] { slurm::ConfLine::parse(files.second, "scontrol", false); });
  fuzzing::run_allowing_errors([&] {
    const Request request{.task_count = 3,
                          .cpus_per_task = Cpus{2},
                          .memory = MemoryRequest{MiB{100}, Per::cpu},
                          .gres = {{{"gpu", "", 1}}}};
    decide_job({.request = request}, {}, slurm::build_catalog(slurm::read_slurm_conf("slurm.conf", read_conf_file)),
               nullptr);
  });
  return 0;
}
