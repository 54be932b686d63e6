#include "support/random_cluster.hpp"

#include <format>

#include "base/strings.hpp"
#include "support/random_source.hpp"

namespace snugjob::testing {
namespace {

class CaseGenerator {
 public:
  CaseGenerator(RandomSource& random, int case_index, bool has_accounting, bool allows_dynamic_nodes)
      : random_(random), case_index_(case_index), has_accounting_(has_accounting) {
    case_.has_dynamic_nodes = allows_dynamic_nodes && random_.pick_bool(15);
  }

  IsolatedCase generate(int job_count) && {
    for (std::int64_t kind = random_.pick_integer(1, 3); kind > 0; --kind) add_nodes(static_cast<char>('a' + kind));
    if (case_.has_dynamic_nodes) add_dynamic_node();
    for (std::int64_t count = random_.pick_integer(1, 2); count > 0; --count) add_partition(count);
    if (has_accounting_) add_accounting_records();
    for (; job_count > 0; --job_count) add_job();
    return std::move(case_);
  }

 private:
  void add_job() {
    case_.jobs.emplace_back();
    maybe_add_option("--partition", random_.pick_bool(20) ? join(partitions_, ",") : random_.pick(partitions_));
    add_layout_options();
    const bool has_gpus = add_gpu_options();
    add_memory_options(has_gpus);
    add_other_options();
    if (!has_accounting_) return;
    maybe_add_option("--account", std::format("a{}", case_index_));
    maybe_add_option("--qos", std::format("q{}", case_index_), 40);
    maybe_add_option("--licenses", std::format("l{}:{}", case_index_, random_.pick({1, 2, 4, 5})), 10);
  }

  template <typename Value>
  std::string maybe_format_setting(int percent, std::string_view key, const Value& value) {
    return random_.pick_bool(percent) ? std::format(" {}={}", key, value) : "";
  }

  template <typename Value>
  bool maybe_add_option(std::string_view name, const Value& value, int percent = 100) {
    const bool is_added = random_.pick_bool(percent);
    if (is_added) case_.jobs.back().push_back(std::format("{}={}", name, value));
    return is_added;
  }

  std::string generate_topology() {
    const std::int64_t sockets = random_.pick_integer(1, 2);
    const int cores = random_.pick({2, 4, 4, 8});
    const int threads = random_.pick({1, 2});
    if (random_.pick_bool(25)) return std::format("CPUs={}", sockets * cores * threads);
    std::string text = std::format("Sockets={} CoresPerSocket={} ThreadsPerCore={}", sockets, cores, threads);
    text += maybe_format_setting(15, "CPUs", sockets * cores);
    return text + maybe_format_setting(12, random_.pick({"CoreSpecCount", "CPUSpecList"}), 1);
  }

  void add_nodes(char kind) {
    const std::int64_t count = random_.pick_integer(1, 3);
    const std::string names = std::format("i{}{}[1-{}]", case_index_, kind, count);
    std::string& text = case_.slurm_conf;
    text += std::format("NodeName={} NodeAddr=127.{}.{}.[1-{}] State=CLOUD {}", names, case_index_ + 1, int{kind},
                        count, generate_topology());
    text += maybe_format_setting(100, "RealMemory", random_.pick({4000, 8000, 16000, 32000, 64000}));
    text += maybe_format_setting(25, "MemSpecLimit", 1000);
    text += maybe_format_setting(60, "TmpDisk", random_.pick({1000, 10000}));
    text += maybe_format_setting(100, "Features", random_.pick({"red", "red,big", "blue", "blue,big", "red,blue"}));
    if (random_.pick_bool(45)) {
      const char* const type = random_.pick({"t4", "a100"});
      const int gpus = random_.pick({1, 2, 4});
      text += std::format(" Gres=gpu:{}:{}", type, gpus);
      case_.gres_conf += std::format("NodeName={} Name=gpu Type={} File=/dev/tty[0-{}]\n", names, type, gpus - 1);
    }
    text += "\n";
    node_ranges_.push_back(names);
    for (std::int64_t node = 1; node <= count; ++node)
      nodes_.push_back(std::format("i{}{}{}", case_index_, kind, node));
  }

  // The node is not in slurm.conf, and joins the case's partitions through a NodeSet.
  void add_dynamic_node() {
    case_.slurm_conf += std::format("NodeSet=set{0} Feature=dynamic{0}\n", case_index_);
    case_.scontrol_commands += std::format(
        "create NodeName=d{0} NodeAddr=127.{1}.1.1 State=CLOUD CPUs=32 RealMemory=80000 Features=red,dynamic{0}\n",
        case_index_, case_index_ + 1);
  }

  void add_partition(std::int64_t index) {
    partitions_.push_back(std::format("p{}_{}", case_index_, index));
    std::string& text = case_.slurm_conf;
    text += std::format("PartitionName={} Nodes={}", partitions_.back(),
                        random_.pick_bool(60) ? join(node_ranges_, ",") : random_.pick(node_ranges_));
    if (case_.has_dynamic_nodes) text += std::format(",set{}", case_index_);
    text += maybe_format_setting(40, "MaxTime", random_.pick({30, 600}));
    text += random_.pick_bool(85) ? maybe_format_setting(20, "MaxNodes", random_.pick_integer(1, 3))
                                  : maybe_format_setting(30, "MinNodes", 2);
    text += random_.pick_bool(80) ? maybe_format_setting(70, "DefMemPerCPU", random_.pick({100, 500, 1000}))
                                  : " DefMemPerNode=2000";
    text += random_.pick_bool(50) ? maybe_format_setting(25, "MaxMemPerCPU", random_.pick({2000, 4000}))
                                  : maybe_format_setting(25, "MaxMemPerNode", 12000);
    text += maybe_format_setting(10, "MaxCPUsPerNode", random_.pick({4, 8}));
    text += maybe_format_setting(6, "OverSubscribe", "EXCLUSIVE");
    text += maybe_format_setting(6, "DefMemPerGPU", 3000);
    text += maybe_format_setting(6, "DefCpuPerGPU", 3);
    if (has_accounting_) text += generate_partition_policy();
    text += "\n";
  }

  // A QOS must exist before a partition names it, so scontrol applies those settings.
  std::string generate_partition_policy() {
    std::string text = maybe_format_setting(8, "DefaultTime", 25);
    text += maybe_format_setting(10, "TRESBillingWeights", "CPU=1.0,Mem=0.5G");
    text += maybe_format_setting(12, random_.pick({"AllowAccounts", "DenyAccounts"}),
                                 std::format("{}{}", random_.pick({"a", "a", "other"}), case_index_));
    if (random_.pick_bool(35)) add_partition_update(std::format("QOS=pq{}", case_index_));
    if (random_.pick_bool(12))
      add_partition_update(
          std::format("{}={}{}", random_.pick({"AllowQos", "DenyQos"}), random_.pick({"q", "pq"}), case_index_));
    return text;
  }

  void add_partition_update(const std::string& setting) {
    case_.scontrol_commands += std::format("update PartitionName={} {}\n", partitions_.back(), setting);
  }

  std::string generate_limits(std::initializer_list<const char*> keys) {
    std::string text = maybe_format_setting(15, "MaxWall", random_.pick({20, 30, 600}));
    for (const char* key : keys) {
      text += maybe_format_setting(14, key,
                                   random_.pick({"cpu=2", "cpu=4", "cpu=8", "cpu=16", "mem=3000", "mem=12000", "node=1",
                                                 "node=2", "gres/gpu=1", "gres/gpu=2", "cpu=6,mem=8000"}));
    }
    return text + maybe_format_setting(5, random_.pick({"MaxTRESMins", "GrpTRESRunMins"}), "cpu=1200");
  }

  // The job's account, its parent, the job's QOS and the partitions' QOS.
  void add_accounting_records() {
    std::string& text = case_.sacctmgr_commands;
    for (const char* prefix : {"q", "pq"}) {
      text += std::format("add qos {}{}{}", prefix, case_index_,
                          generate_limits({"MaxTRESPerJob", "MaxTRESPerNode", "MaxTRESPerUser", "GrpTRES"}));
      text += maybe_format_setting(5, "MaxTRESPerAccount", random_.pick({"cpu=4", "billing=6"}));
      text += maybe_format_setting(8, "MinTRESPerJob", random_.pick({"cpu=4", "mem=3000", "gres/gpu=1"}));
      text += maybe_format_setting(8, "LimitFactor", 2);
      text += maybe_format_setting(30, "Flags",
                                   random_.pick({"OverPartQOS", "OverPartQOS", "DenyOnLimit", "PartitionTimeLimit"})) +
              "\n";
    }
    text += std::format("add account parent{}{}\n", case_index_, generate_limits({"MaxTRESPerJob", "GrpTRES"}));
    text += std::format("add account a{0} parent=parent{0}\n", case_index_);
    text += std::format("add user alice account=a{0} qos=q{0}{1} defaultqos=q{0}{2}\n", case_index_,
                        random_.pick({"", ",normal"}), generate_limits({"MaxTRESPerJob", "MaxTRESPerNode", "GrpTRES"}));
    case_.licenses = std::format("l{}:4", case_index_);
  }

  void add_layout_options() {
    maybe_add_option("--nodes", random_.pick({"1", "1", "1", "2", "2", "3", "5", "1-2", "2-4"}), 45);
    has_tasks_ = maybe_add_option("--ntasks", random_.pick({1, 2, 3, 4, 6, 8, 16, 40}), 40);
    has_tasks_ = maybe_add_option("--ntasks-per-node", random_.pick({1, 2, 4, 12}), has_tasks_ ? 8 : 25) || has_tasks_;
    has_cpus_ = maybe_add_option("--cpus-per-task", random_.pick({1, 2, 2, 3, 4, 8, 12, 32}), 45);
    maybe_add_option("--mincpus", random_.pick({2, 6, 20}), 4);
    maybe_add_option("--threads-per-core", random_.pick_integer(1, 2), 6);
    maybe_add_option("--ntasks-per-core", 1, 3);
  }

  bool add_gpu_options() {
    if (!random_.pick_bool(25)) return false;
    const std::string type = random_.pick({"", "", "", "t4:", "a100:"});
    const std::string gpus = type + std::to_string(random_.pick({1, 1, 2, 3, 6}));
    const std::string name =
        random_.pick({"--gres", "--gres", "--gpus", "--gpus-per-node", has_tasks_ ? "--gpus-per-task" : "--gpus"});
    maybe_add_option(name, name == "--gres" ? "gpu:" + gpus : gpus);
    maybe_add_option("--cpus-per-gpu", random_.pick({1, 2, 5}), has_cpus_ ? 0 : 20);
    return true;
  }

  void add_memory_options(bool has_gpus) {
    if (maybe_add_option("--mem-per-gpu", random_.pick({1000, 7500, 20000}), has_gpus ? 25 : 0)) return;
    if (maybe_add_option("--mem", random_.pick({0, 500, 3000, 4000, 7500, 12000, 16000, 31000, 70000}), 45)) return;
    maybe_add_option("--mem-per-cpu", random_.pick({100, 500, 1000, 2000, 3000, 7500, 20000}), 55);
  }

  void add_other_options() {
    maybe_add_option("--time", random_.pick({"10", "30", "31", "600", "UNLIMITED"}), 30);
    maybe_add_option("--tmp", random_.pick({500, 1000, 5000}), 8);
    maybe_add_option(
        "--constraint",
        random_.pick({"red", "blue", "big", "red&big", "red|blue", "red|blue&big", "big&(red|blue)", "[red|blue]",
                      "big&[red|blue]", "red*1", "big*2", "[red*1&blue*1]", "[(red&big)*1&blue*2]"}),
        22);
    if (!maybe_add_option("--nodelist", random_.pick_bool(50) ? random_.pick(nodes_) : random_.pick(node_ranges_), 6))
      maybe_add_option("--exclude", random_.pick(node_ranges_), 6);
    if (random_.pick_bool(8)) case_.jobs.back().emplace_back("--exclusive");
    if (random_.pick_bool(2)) case_.jobs.back().emplace_back("--overcommit");
  }

  RandomSource& random_;
  int case_index_;
  bool has_accounting_;
  IsolatedCase case_;
  std::vector<std::string> node_ranges_;
  std::vector<std::string> nodes_;
  std::vector<std::string> partitions_;
  bool has_tasks_ = false;
  bool has_cpus_ = false;
};

}  // namespace

std::string RandomCluster::format_slurm_conf() const {
  std::string text = settings;
  std::vector<std::string> licenses;
  for (const IsolatedCase& isolated_case : cases) {
    text += isolated_case.slurm_conf;
    if (!isolated_case.licenses.empty()) licenses.push_back(isolated_case.licenses);
  }
  return licenses.empty() ? text : text + "Licenses=" + join(licenses, ",") + "\n";
}

std::string RandomCluster::format_gres_conf() const {
  std::string text;
  for (const IsolatedCase& isolated_case : cases) text += isolated_case.gres_conf;
  return text;
}

RandomCluster make_random_cluster(std::uint64_t seed, int case_count, int jobs_per_case, bool has_accounting) {
  RandomSource random(seed);
  RandomCluster cluster{std::format(
      "{}PrivateData=cloud\nGresTypes=gpu\nSelectTypeParameters={}\n", cloud_settings,
      random.pick({"CR_CPU_Memory", "CR_CPU_Memory", "CR_Core_Memory", "CR_Core_Memory", "CR_Core", "CR_CPU"}))};
  const bool allows_dynamic_nodes = seed % 3 == 1;
  if (allows_dynamic_nodes) cluster.settings += "MaxNodeCount=2000\nTreeWidth=65533\n";
  if (has_accounting) cluster.settings += "AccountingStorageEnforce=limits,qos\nAccountingStorageTRES=gres/gpu\n";
  for (int case_index = 0; case_index < case_count; ++case_index) {
    cluster.cases.push_back(
        CaseGenerator(random, case_index, has_accounting, allows_dynamic_nodes).generate(jobs_per_case));
  }
  return cluster;
}

}  // namespace snugjob::testing
