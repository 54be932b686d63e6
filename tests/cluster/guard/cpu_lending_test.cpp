// A job whose CPUs were lowered sees and may use its request, except on the cores of unchanged jobs.

#include <filesystem>
#include <thread>

#include "base/strings.hpp"
#include "cluster/support/guarded_node.hpp"
#include "os/file.hpp"
#include "support/checks.hpp"

namespace snugjob::testing {

struct ConfinedNode : GuardedNode {
  explicit ConfinedNode(
      const std::string& slurm_conf = "NodeName=node1 CPUs=2 RealMemory=4000\nTaskPlugin=task/affinity,task/cgroup")
      : GuardedNode({.slurm_conf = slurm_conf,
                     .before_start = [] { write_file_atomically("/etc/slurm/cgroup.conf", "ConstrainCores=yes\n"); }}) {
  }

  std::string submit_borrower(std::int64_t reserved_cpus, std::int64_t requested_cpus,
                              const std::string& script) const {
    Stamp stamp = make_lowered_stamp(100, 500);
    stamp.requested_cpus = Cpus{requested_cpus};
    stamp.granted_cpus = Cpus{reserved_cpus};
    return submit_stamped(stamp, script, {"--time=10", "--cpus-per-task", std::to_string(reserved_cpus)});
  }
};

boost::test_tools::assertion_result has_two_cpus(boost::unit_test::test_unit_id /*test*/) {
  boost::test_tools::assertion_result result(std::thread::hardware_concurrency() == 2);
  result.message() << "the test needs a host with exactly two CPUs";
  return result;
}

BOOST_AUTO_TEST_SUITE(cpu_lending)

BOOST_AUTO_TEST_CASE(job_and_its_steps_see_the_requested_cpus) {
  const ConfinedNode node("NodeName=node1 CPUs=8 RealMemory=4000");
  write_file_atomically(
      node.get_home_path("show"),
      "#!/bin/bash\necho ${SLURM_CPUS_PER_TASK:--} ${SLURM_NTASKS:--} $SLURM_JOB_CPUS_PER_NODE $(ulimit -m)\n", 0755);
  const std::string script = R"(./show; echo $SLURM_CPUS_ON_NODE; srun ./show; srun -n1 -c8 ./show; srun -c3 ./show
    srun -n8 -c1 ./show; srun -n1 -c4 --mem=250 ./show; srun --immediate=1 -n1 -c9 true 2>/dev/null || echo refused)";
  const auto lowered_job = node.submit_borrower(3, 8, script);
  node.wait_for_state(lowered_job, "COMPLETED");
  const auto unchanged_job = node.submit_unchanged(500, script, {"--cpus-per-task=8"});
  node.wait_for_state(unchanged_job, "COMPLETED");
  BOOST_TEST(node.read_job_output(lowered_job) == node.read_job_output(unchanged_job));
  BOOST_TEST(node.read_job_output(lowered_job).starts_with("8 - 8 512000\n8\n"));
}

BOOST_AUTO_TEST_CASE(borrower_leaves_the_core_of_an_unchanged_job_and_gets_the_time_back,
                     *boost::unit_test::precondition(has_two_cpus)) {
  const ConfinedNode node;
  const auto borrower = node.submit_borrower(1, 2, R"(nproc; srun -c2 nproc; stress_job touch began await arrived
    grep Cpus_allowed_list /proc/self/status >borrower; stress_job spin 2 4 touch spun await left; nproc)");
  node.wait_for_file("began");
  const auto unchanged_job = node.submit_unchanged(
      100, "grep Cpus_allowed_list /proc/self/status >owner; stress_job touch arrived await spun");
  node.wait_for_state(unchanged_job, "COMPLETED");
  node.touch_file("left");

  node.wait_for_state(borrower, "COMPLETED");
  BOOST_TEST(node.read_job_output(borrower) == "2\n2\n2\n");
  BOOST_TEST(read_file(node.get_home_path("borrower")) + read_file(node.get_home_path("owner")) ==
             "Cpus_allowed_list:\t0\nCpus_allowed_list:\t1\n");
  BOOST_TEST(node.get_job_field(borrower, "TimeLimit") == "00:11:00");
  BOOST_TEST(!std::filesystem::exists("/sys/fs/cgroup/cpuset/snugjob/" + borrower));
}

BOOST_AUTO_TEST_CASE(job_gets_its_cpus_back_if_the_node_cannot_lend) {
  const ConfinedNode node("NodeName=node1 CPUs=8 RealMemory=4000\nVSizeFactor=1000");
  const auto job = node.submit_borrower(2, 6, "echo $SLURM_CPUS_PER_TASK $SLURM_CPUS_ON_NODE $SLURM_MEM_PER_NODE");
  BOOST_TEST(node.wait_for_end(job) == "COMPLETED");
  BOOST_TEST(node.read_job_output(job) == "6 6 500\n");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace snugjob::testing
