// Fuzzes what `init`, `check` and the guard parse on a host: ELF symbols, plugstack.conf, lsf.conf, kernel files, the
// guard's environment variables, and the LSF job starter's claims.

#include <elf.h>

#include <algorithm>

#include "base/strings.hpp"
#include "cgroup/kernel_file.hpp"
#include "fuzzing.hpp"
#include "guard/policy/cpu_assignment.hpp"
#include "guard/slurm/job_variables.hpp"
#include "setup/lsf_installation.hpp"
#include "setup/slurm_installation.hpp"
#include "setup/slurm_version.hpp"
#include "state/host_claims.hpp"

using namespace snugjob;

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static fuzzing::TemporaryDirectory temporary_directory;
  static const std::string slurm_conf = temporary_directory.write_file("slurm.conf", "PluginDir=plugins\n");
  std::string text(data, size);
  parse_keyed_value(text, "anon");
  const guard::CpuSet cpus = guard::parse_cpu_list(text);
  fuzzing::check_invariant(guard::parse_cpu_list(guard::format_cpu_list(cpus)) == cpus);
  guard::parse_loan(text);
  guard::parse_step_options(text);
  if (const auto claim = parse_host_claim(text + " #" + std::to_string(hash_fnv1a(text))))
    fuzzing::check_invariant(parse_host_claim(format_host_claim(*claim)).has_value());
  if (text.starts_with(ELFMAG)) {
    fuzzing::run_allowing_errors([&] { read_plugin_version(temporary_directory.write_file("plugstack.conf", text)); });
    return 0;
  }
  std::ranges::replace(text, '/', '_');  // confines includes to the temporary directory
  const std::string file = temporary_directory.write_file("plugstack.conf", text);
  fuzzing::run_allowing_errors([&] { const SlurmInstallation installation(slurm_conf); });
  fuzzing::run_allowing_errors([&] {
    const LsfInstallation installation(file);
    fuzzing::check_invariant(installation.format_esub_chain_commands().size() != 1 &&
                             installation.get_unit_for_limits() != "");
  });
  return 0;
}
