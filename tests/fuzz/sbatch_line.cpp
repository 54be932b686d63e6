// Fuzzes an sbatch command line and script through the decision, the rejection message and the stamp.

#include "base/strings.hpp"
#include "fuzzing.hpp"
#include "slurm/sbatch/option_format.hpp"
#include "slurm/sbatch/sbatch_command.hpp"

using namespace snugjob;

namespace {

struct FixedPredictionModel : Model {
  [[nodiscard]] std::optional<Prediction> predict(const PredictionQuery& /*query*/) const override {
    return Prediction{
        .memory_if_lent = MiB{200}, .memory_if_hard = MiB{300}, .mean_cpus = 0.5, .max_run_time = Seconds{5}};
  }
};

std::string read_sample_conf(const std::string& /*path*/) {
  return R"(SelectTypeParameters=CR_Core_Memory
            NodeName=a[1-3] Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=9000 Features=x,y Gres=gpu:t:2
            NodeName=b CPUs=4 RealMemory=50000 TmpDisk=100 Features=y
            PartitionName=p Nodes=ALL Default=YES DefMemPerCPU=100 MaxMemPerCPU=4000 MaxTime=60
            PartitionName=q Nodes=a[1-3] MaxNodes=2 MaxMemPerNode=5000 MaxCPUsPerNode=8 DefCpuPerGPU=2)";
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const Catalog catalog = slurm::build_catalog(slurm::read_slurm_conf("slurm.conf", read_sample_conf));
  const Policy policy{.memory = {.unprotected = {.match_all = true}}, .cpu = {Mode::enforce}};
  const FixedPredictionModel model;
  const std::string text(data, size);
  fuzzing::run_allowing_errors([&] {
    const slurm::Submission submission =
        slurm::parse_submission(split_tokens("sbatch " + std::string(split_once(text, '\n').first)), {},
                                [&](const std::string&) { return text.substr(text.find('\n') + 1); });
    for (const Job& job : submission.components) {
      const Decision decision = decide_job(job, policy, catalog, &model);
      if (decision.rejection) slurm::format_rejection_message(*decision.rejection, job, {});
      if (decision.stamp) fuzzing::check_invariant(find_stamp(set_stamp("", *decision.stamp)) == decision.stamp);
    }
  });
  return 0;
}
