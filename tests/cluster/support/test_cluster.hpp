// A real Slurm for one test. The program must run inside tests/cluster/sandbox, one cluster at a time.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "os/process.hpp"

namespace snugjob::testing {

enum class User { root, slurm, alice, bob };

using Arguments = std::vector<std::string>;

struct ClusterOptions {
  // Lines for slurm.conf. Each replaces the default lines that start with the same key, which include
  // "NodeName=node1 CPUs=8 RealMemory=4000" and "PartitionName=main Nodes=ALL Default=YES".
  std::string slurm_conf;
  std::optional<std::string> snugjob_json;  // unset: there is no such file
  bool plugin = false;
  bool accounting = false;  // MariaDB and slurmdbd
  bool slurmd = false;      // on node1
  bool guard = false;
  std::optional<MiB> memory_cap;       // for all of node1's jobs together
  std::function<void()> before_start;  // called once snugjob's files and the users' homes exist
};

// Polls until `condition` holds. Returns false after `timeout`.
bool wait_until(const std::function<bool()>& condition, Seconds timeout = minutes(5));

// Starts from empty state. Methods that return text throw if their command fails.
class TestCluster {
 public:
  static constexpr const char* slurm_conf = "/etc/slurm/slurm.conf";
  static constexpr const char* snugjob_json = "/etc/snugjob/snugjob.json";
  static constexpr const char* state_dir = "/var/lib/snugjob";

  explicit TestCluster(const ClusterOptions& options = {});
  TestCluster(const TestCluster&) = delete;
  TestCluster& operator=(const TestCluster&) = delete;
  ~TestCluster();

  // In the user's home, with Slurm's commands, `snugjob` and `stress_job` on PATH.
  [[nodiscard]] ProcessResult run(const Arguments& command, User user = User::root, std::string input = "") const;
  std::string get_output(const Arguments& command, User user = User::root, std::string input = "") const;

  // Gives these arguments to sbatch, and returns the job's id.
  std::string submit(Arguments arguments, User user = User::alice) const;

  // As `scontrol show job` names and prints it, such as "MinMemoryNode". Empty if it is not shown.
  [[nodiscard]] std::string get_job_field(const std::string& job, std::string_view name) const;

  // Throws, quoting the logs, if the job ends in another state or takes too long.
  void wait_for_state(const std::string& job, std::string_view state) const;

  // The state that the job ends in.
  std::string wait_for_end(const std::string& job) const;

  // Where the user's commands and jobs run. Like all of the cluster's files, it is in memory.
  static std::string get_home_path(std::string_view file = "", User user = User::alice);

  [[nodiscard]] std::string read_log(std::string_view daemon = "slurmctld") const;
  void restart_controller() const;
  void restart_node() const;  // slurmd alone; its jobs keep running

 private:
  std::string wait_for_state_or_end(const std::string& job, std::string_view expected) const;
};

}  // namespace snugjob::testing
