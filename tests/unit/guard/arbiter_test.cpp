// The arbiter and the job table, on fixture trees of cgroup v1 and v2.

#include "guard/node/arbiter.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <mutex>
#include <thread>

#include "base/error.hpp"
#include "fake_node.hpp"
#include "support/checks.hpp"

namespace snugjob::lending {
using snugjob::boost_test_print_type;  // NOLINT(misc-unused-using-decls): found by argument-dependent lookup
}

namespace snugjob::guard {

BOOST_AUTO_TEST_SUITE(arbiter)

using namespace std::chrono_literals;
using lending::RunState;

// A node of 1000 MiB with one CPU, whose margin is 24 MiB.
template <typename Node>
struct ArbitratedNode : Node {
  ArbitratedNode() { table.get_node().schedulable = mebibyte * 1000; }

  JobEntry& add_job(int job_id, std::int64_t reserved_mib, std::int64_t requested_mib) {
    this->add_step(job_id);
    JobEntry& entry = table.add_job(job_id);
    entry.loan = {MiB{reserved_mib}, MiB{requested_mib}};
    entry.has_time_limit = true;
    entry.batch_process = ::getpid();
    entry.cgroup.set(this->get_path(this->get_job_name(job_id)));
    entry.freezer.set(this->get_path(this->get_job_name(job_id, "freezer")));
    arbiter.update();
    return entry;
  }

  Clock::duration set_job_usage(int job_id, const FakeUsage& usage) {
    this->set_usage(this->get_job_name(job_id), usage);
    return arbiter.update();
  }

  // Job 1 runs, and job 2 is paused.
  std::pair<JobEntry&, JobEntry&> add_competing_jobs() {
    const std::pair<JobEntry&, JobEntry&> jobs{add_job(1, 100, 800), add_job(2, 100, 800)};
    set_job_usage(1, {500});
    set_job_usage(2, {170});
    return jobs;
  }

  JobTable table{this->get_path("run")};
  Arbiter arbiter{table, this->make_tree(), Cpus{1}};
};

BOOST_AUTO_TEST_CASE_TEMPLATE(borrower_is_frozen_until_the_job_before_it_ends, Node, CgroupVersions) {
  ArbitratedNode<Node> node;
  const auto [first, second] = node.add_competing_jobs();
  BOOST_TEST((!node.is_frozen(1) && node.is_frozen(2)));
  BOOST_TEST(node.add_job(3, 50, 50).state == RunState::delayed);

  node.arbiter.remove_job(first);
  node.arbiter.update();
  BOOST_TEST(!node.is_frozen(2));
  BOOST_TEST(second.pause_count == 1);
  BOOST_TEST(node.table.find_job(3)->state == RunState::running);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(interval_shortens_as_the_node_fills, Node, CgroupVersions) {
  ArbitratedNode<Node> node;
  node.add_job(1, 100, 700);
  BOOST_TEST((node.set_job_usage(1, {400}) == 1s));
  node.add_job(2, 100, 800);
  BOOST_TEST((node.set_job_usage(2, {0}) == 92ms));
  BOOST_TEST((node.set_job_usage(2, {246}) == 10ms));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(job_that_slurm_thaws_is_frozen_again, Node, CgroupVersions) {
  ArbitratedNode<Node> node;
  const JobEntry& paused = node.add_competing_jobs().second;
  node.write_file(node.get_freezer_file(2), Node::is_v2 ? "0\n" : "THAWED\n");
  node.arbiter.update();
  BOOST_TEST(node.is_frozen(2));
  BOOST_TEST(paused.thaw_count == 1);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(cancelled_job_is_thawed_to_handle_its_signal, Node, CgroupVersions) {
  ArbitratedNode<Node> node;
  node.add_competing_jobs().second.is_ending = true;
  node.arbiter.update();
  BOOST_TEST(!node.is_frozen(2));
}

BOOST_AUTO_TEST_CASE(suspended_job_is_not_thawed_on_cgroup_v1) {
  ArbitratedNode<FakeNode<1>> node;
  JobEntry& first = node.add_job(1, 100, 800);
  const JobEntry& second = node.add_job(2, 100, 800);
  node.freeze_batch_step(2);
  node.set_job_usage(1, {500});
  node.set_job_usage(2, {190});
  BOOST_TEST(second.is_suspended);
  node.arbiter.remove_job(first);
  node.arbiter.update();
  BOOST_TEST(second.state == RunState::running);
  BOOST_TEST(node.is_frozen(2));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(memory_used_outside_the_jobs_reduces_capacity, Node, CgroupVersions) {
  ArbitratedNode<Node> node;
  node.set_available_memory(700);
  node.add_job(1, 100, 600);
  BOOST_TEST(node.add_job(2, 300, 300).state == RunState::running);  // as without lending
  BOOST_TEST(node.add_job(3, 100, 200).state == RunState::delayed);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(job_that_has_submitted_jobs_is_not_relied_on_to_end, Node, CgroupVersions) {
  ArbitratedNode<Node> node;
  node.add_job(1, 100, 300);
  node.set_job_usage(1, {200});
  node.table.create_submitter_flag(1, ::geteuid());
  BOOST_TEST(!node.table.has_submitted_jobs(1));
  JobTable::set_submitter_flag(1, node.get_path("run"));
  BOOST_TEST(node.add_job(2, 100, 900).state == RunState::delayed);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(borrower_gives_up_cache_before_an_unchanged_job_loses_any, Node, CgroupVersions) {
  ArbitratedNode<Node> node;
  node.add_job(1, 400, 400);
  const JobEntry& reader = node.add_job(2, 100, 500);
  node.add_job(3, 100, 500);
  node.set_job_usage(2, {.anonymous_mib = 50, .cache_mib = 450});
  node.set_job_usage(3, {.anonymous_mib = 50});
  BOOST_TEST(reader.excess_cache == Bytes{0});
  node.set_job_usage(1, {.cache_mib = 400});
  BOOST_TEST(reader.excess_cache == mebibyte * 86);
  BOOST_TEST(!node.is_frozen(2));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(borrower_is_frozen_while_its_cache_would_fill_the_node, Node, CgroupVersions) {
  ArbitratedNode<Node> node;
  node.add_job(1, 400, 400);
  JobEntry& reader = node.add_job(2, 100, 550);
  node.add_job(3, 100, 300);
  node.set_job_usage(1, {.cache_mib = 400});
  node.set_job_usage(3, {.anonymous_mib = 50});
  BOOST_TEST((node.set_job_usage(2, {.cache_mib = 466}) == 20ms));
  node.set_job_usage(2, {.cache_mib = 530});
  BOOST_TEST((node.is_frozen(2) && !node.is_frozen(3)));
  node.set_job_usage(2, {.cache_mib = 400});
  BOOST_TEST(!node.is_frozen(2));

  // Cache that cannot be reclaimed does not keep the job frozen.
  node.set_job_usage(2, {.cache_mib = 530});
  reader.first_reclaim_pause_time -= 11s;
  reader.last_reclaim_pause_time = Clock::now() + 1h;
  node.arbiter.update();
  BOOST_TEST(!node.is_frozen(2));
}

BOOST_AUTO_TEST_CASE(table_survives_a_process_that_dies_with_its_locks) {
  ArbitratedNode<FakeNode<2>> node;
  JobEntry& first = node.add_competing_jobs().first;
  const pid_t child = ::fork();
  if (child == 0) {
    JobTable table(node.get_path("run"));
    table.acquire_arbiter_role();
    table.lock();
    ::_exit(0);
  }
  BOOST_REQUIRE(::waitpid(child, nullptr, 0) == child);
  first.batch_process = child;
  node.write_file(node.get_job_name(1) + "/step_batch/cgroup.procs", "");

  std::jthread([&] {
    node.table.acquire_arbiter_role();
    const std::scoped_lock lock(node.table);
    node.arbiter.update();
  }).join();
  BOOST_TEST(node.table.list_jobs().size() == 1);
  BOOST_TEST(!node.is_frozen(2));
}

BOOST_AUTO_TEST_CASE(full_table_refuses_a_job_until_one_is_removed) {
  const testing::TestDirectory directory;
  JobTable table(directory.get_path("run"));
  for (std::uint32_t job_id = 1; job_id <= JobTable::max_jobs; ++job_id) table.add_job(job_id);
  BOOST_CHECK_THROW(table.add_job(5000), SystemError);
  table.remove_job(*table.find_job(9));
  BOOST_TEST(table.add_job(5000).job_id == 5000U);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace snugjob::guard
