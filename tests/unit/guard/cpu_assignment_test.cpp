// Which CPUs a borrower runs on, and the time that it loses.

#include "guard/policy/cpu_assignment.hpp"

#include "fake_node.hpp"
#include "guard/node/cpu_control.hpp"
#include "support/checks.hpp"

namespace snugjob::guard {

BOOST_AUTO_TEST_SUITE(cpu_assignment)

BOOST_AUTO_TEST_CASE(borrower_gets_free_cpus_first_and_never_those_of_an_unchanged_job) {
  std::vector<JobCpus> jobs{
      {parse_cpu_list("0-1"), Cpus{0}, {}}, {parse_cpu_list("2"), Cpus{3}, {}}, {parse_cpu_list("3"), Cpus{8}, {}}};
  assign_cpus(jobs, parse_cpu_list("0-5\n"));
  BOOST_TEST(format_cpu_list(jobs[1].assigned) == "2,4,5");
  BOOST_TEST(format_cpu_list(jobs[2].assigned) == "2,3,4,5");

  jobs.push_back({parse_cpu_list("4"), Cpus{0}, {}});
  assign_cpus(jobs, parse_cpu_list("0-5"));
  BOOST_TEST(format_cpu_list(jobs[1].assigned) == "2,3,5");
}

BOOST_AUTO_TEST_CASE(lost_time_counts_only_waiting_that_the_request_would_have_avoided) {
  BOOST_TEST(estimate_lost_seconds(1, 1, 0, Cpus{8}) == 0);
  BOOST_TEST(estimate_lost_seconds(1, 2, 6, Cpus{8}) == 0.75);  // 8 threads on 2 CPUs
  BOOST_TEST(estimate_lost_seconds(1, 8, 8, Cpus{8}) == 0);     // 16 threads on 8 CPUs
  BOOST_TEST(estimate_lost_seconds(1, 0.25, 0.25, Cpus{8}) == 0.25);
}

BOOST_AUTO_TEST_CASE(cgroup_v2_job_and_steps_get_the_cpus_and_a_weight) {
  FakeNode<2> node;
  const Path weight = node.write_file(node.get_job_name(7) + "/cpu.weight", "");
  const Path job_cpus = node.write_file(node.get_job_name(7) + "/cpuset.cpus", "");
  const Path step_cpus = node.write_file(node.get_job_name(7) + "/step_0/user/cpuset.cpus", "");
  const CgroupTree tree = node.make_tree();
  CpuControl(tree, 7, weight.parent_path()).attach_task(7, parse_cpu_list("1-3"), Cpus{2});
  BOOST_TEST(read_number(weight) == 2);
  BOOST_TEST(read_kernel_file(job_cpus) == "1,2,3");
  BOOST_TEST(read_kernel_file(step_cpus) == "1,2,3");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace snugjob::guard
