#include "cluster/fit/option_grid.hpp"

#include <format>

#include "base/strings.hpp"

namespace snugjob::testing {
namespace {

std::vector<std::string> get_grid_options(std::uint64_t index) {
  const std::vector<std::vector<const char*>> axes{
      {"", "--nodes=1", "--nodes=2", "--nodes=1-2"},
      {"", "--ntasks=1", "--ntasks=2", "--ntasks=3", "--ntasks=5"},
      {"", "--ntasks-per-node=1", "--ntasks-per-node=2", "--ntasks-per-node=3"},
      {"", "--cpus-per-task=2", "--cpus-per-task=5", "--cpus-per-gpu=3"},
      {"", "--gres=gpu:1", "--gpus-per-node=2", "--gpus=1", "--gpus=3", "--gpus=5", "--gpus-per-task=1",
       "--gpus-per-task=2", "--gpus=2 --ntasks-per-gpu=2"},
      {"", "--exclusive", "--overcommit", "--mem-per-cpu=1500", "--mem-per-gpu=5000", "--mincpus=6",
       "--threads-per-core=1", "--ntasks-per-core=1"}};
  std::vector<std::string> options;
  for (const auto& values : axes) {
    options.append_range(split_tokens(values[index % values.size()]));
    index /= values.size();
  }
  return options;
}

}  // namespace

RandomCluster make_grid_cluster(std::uint64_t seed, int case_count, int jobs_per_case) {
  constexpr std::uint64_t stride = 14251;  // a prime, and so coprime to the size of the grid
  RandomCluster cluster{std::format("{}PrivateData=cloud\nGresTypes=gpu\nSelectTypeParameters={}\n", cloud_settings,
                                    seed % 2 == 0 ? "CR_CPU_Memory" : "CR_Core_Memory")};
  std::uint64_t position = seed * case_count * jobs_per_case;
  for (int index = 0; index < case_count; ++index) {
    IsolatedCase& isolated_case = cluster.cases.emplace_back();
    isolated_case.slurm_conf = std::format(
        "NodeName=i{0}g[1-3] NodeAddr=127.{1}.1.[1-3] State=CLOUD Sockets=2 CoresPerSocket=2 ThreadsPerCore=2 "
        "RealMemory=8000 Gres=gpu:t4:2\nPartitionName=p{0}_1 Nodes=i{0}g[1-3] DefMemPerCPU=100\n",
        index, index + 1);
    isolated_case.gres_conf = std::format("NodeName=i{}g[1-3] Name=gpu Type=t4 File=/dev/tty[0-1]\n", index);
    for (int job = 0; job < jobs_per_case; ++job) {
      isolated_case.jobs.push_back(get_grid_options(position++ * stride));
      isolated_case.jobs.back().push_back(std::format("--partition=p{}_1", index));
    }
  }
  return cluster;
}

}  // namespace snugjob::testing
