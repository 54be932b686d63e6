// Fuzzes what a running Slurm cluster reports, and checks a job against the result. The input has four parts, separated
// by '~': sacctmgr's QOS, associations and users, and scontrol's partitions and nodes.

#include "slurm/live_state.hpp"

#include "base/strings.hpp"
#include "core/decision/decision.hpp"
#include "fuzzing.hpp"
#include "slurm/guard_evidence.hpp"
#include "slurm/sacctmgr_output.hpp"
#include "slurm/sbatch/option_format.hpp"
#include "slurm/slurm_conf.hpp"

using namespace snugjob;

namespace {

std::string read_configured_cluster(const std::string& /*path*/) {
  return R"(SelectTypeParameters=CR_Core_Memory
            AccountingStorageType=accounting_storage/slurmdbd
            AccountingStorageEnforce=limits,qos
            NodeName=n[1-2] CPUs=8 RealMemory=9000 Gres=gpu:t:2
            PartitionName=p Nodes=ALL Default=YES)";
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const slurm::Cluster configured = slurm::read_slurm_conf("slurm.conf", read_configured_cluster);
  const auto parts = split({data, size}, '~');
  if (parts.size() != 4) return -1;
  fuzzing::run_allowing_errors([&] {
    slurm::LiveState live;
    if (auto records = slurm::parse_sacctmgr_output(parts[0], parts[1], parts[2]))
      live.accounting = std::make_shared<const AccountingRecords>(*std::move(records));
    for (const std::string_view line : split(parts[3], '\n')) {
      if (line.starts_with("NodeName=")) live.nodes.push_back(slurm::ConfLine::parse(line, "scontrol", false));
      if (line.starts_with("PartitionName="))
        live.partitions.push_back(slurm::ConfLine::parse(line, "scontrol", false));
    }
    const slurm::Cluster cluster = slurm::resolve_cluster(configured, std::move(live), slurm::FitContext::queue);
    const Catalog catalog = slurm::build_catalog(cluster);
    slurm::collect_lending_evidence(cluster, catalog);
    Job job{.identity = {"alice", "align"},
            .request = {.task_count = 3, .memory = MemoryRequest{MiB{4000}}, .gres = {{{"gpu", "", 1}}}}};
    job.request.user = job.identity.user;
    const Decision decision = decide_job(job, {}, catalog, nullptr);
    if (decision.rejection) slurm::format_rejection_message(*decision.rejection, job, {});
  });
  return 0;
}
