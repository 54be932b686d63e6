// SchedulerClient against a real slurmctld without slurmd, so that every job stays pending.
#include "cluster/support/test_cluster.hpp"
#include "scheduler/client.hpp"
#include "support/checks.hpp"

using namespace snugjob;
using namespace snugjob::testing;

struct PendingQueueFixture : TestCluster {
  PendingQueueFixture()
      : TestCluster({.slurm_conf = "GresTypes=gpu\nLicenses=matlab:2\n"
                                   "NodeName=node[1-3] NodeAddr=127.0.0.1,127.0.0.2,127.0.0.3 CPUs=8 RealMemory=4000 "
                                   "TmpDisk=900 Features=amd Gres=gpu:t4:2\n"}) {}

  [[nodiscard]] ListedJob fetch_job(const std::string& id) const {
    std::vector<ListedJob> jobs = scheduler->list_jobs(id);
    BOOST_TEST_REQUIRE(jobs.size() == 1U);
    return jobs.front();
  }

  [[nodiscard]] ListedJob submit_held_job(Arguments options) const {
    options.insert(options.end(), {"--hold", "--wrap=true"});
    return fetch_job(submit(options));
  }

  std::unique_ptr<SchedulerClient> scheduler = make_scheduler_client({});
};

BOOST_FIXTURE_TEST_SUITE(slurm_scheduler, PendingQueueFixture)

BOOST_AUTO_TEST_CASE(pending_job_is_listed_with_its_full_request) {
  const ListedJob multi_node = submit_held_job({"-N2-3", "-n4", "-c2", "--mem-per-cpu=300", "--gres=gpu:t4:1", "-Camd",
                                                "--tmp=500", "-t90", "-wnode2", "-Lmatlab", "--no-requeue"});
  const Request& request = multi_node.job.request;
  BOOST_TEST(multi_node.state == JobState::pending);
  BOOST_TEST(multi_node.pending_reason == "JobHeldUser");
  BOOST_TEST(request.partitions == std::vector<std::string>{"main"});
  BOOST_TEST((request.min_nodes == 2 && request.max_nodes == 3));
  BOOST_TEST(get_cpu_count(request) == Cpus{8});
  BOOST_TEST((request.memory == MemoryRequest{MiB{300}, Per::cpu}));
  BOOST_TEST((has_gpu_request(request) && request.gres.at(0).gres.type == "t4"));
  BOOST_TEST(request.constraints.size() == 1U);
  BOOST_TEST(request.scratch == MiB{500});
  BOOST_TEST(request.time == minutes(90));
  BOOST_TEST(request.required_nodes == std::vector<std::string>{"node2"});
  BOOST_TEST((multi_node.job.has_licenses && multi_node.job.requeue == false));

  const ListedJob single_node = submit_held_job({"-c4", "--mem=1500"});
  BOOST_TEST((single_node.job.request.memory == MemoryRequest{MiB{1500}, Per::node}));
  BOOST_TEST(is_single_node(single_node.job.request));
  BOOST_TEST((!single_node.job.request.partially_parsed && !single_node.job.request.exclusive &&
              !single_node.job.has_deadline));
  BOOST_TEST((!single_node.job.request.min_cpus_per_node && !single_node.job.request.min_sockets &&
              !single_node.job.interactive));

  BOOST_TEST(get_cpu_count(submit_held_job({"-N2", "-c4"}).job.request) == Cpus{8});
  BOOST_TEST(submit_held_job({"-n20"}).job.request.min_nodes == 1);
  BOOST_TEST(submit_held_job({"--exclusive"}).job.request.exclusive);
  BOOST_TEST(get_cpu_count(submit_held_job({"-N1", "-n100", "--overcommit"}).job.request) <= Cpus{8});
  BOOST_TEST(scheduler->list_jobs("999").empty());
}

BOOST_AUTO_TEST_CASE(names_and_comments_may_contain_special_characters) {
  const std::string text = "a|b\n7 <!#&> '\"$(x)` UserId=bob";
  const ListedJob listed_job = submit_held_job({"--job-name=" + text, "--comment=" + text + "2"});
  BOOST_TEST((listed_job.job.identity == JobIdentity{"alice", text, text + "2"}));
}

BOOST_AUTO_TEST_CASE(jobs_and_arrays_are_resized_and_cancelled_in_one_call) {
  std::string tasks = "1-19:2";
  for (int task = 100; task < 400; task += 3) tasks += "," + std::to_string(task + task % 2);
  const ListedJob array = submit_held_job({"--array=" + tasks + "%2", "-c2", "--mem-per-cpu=400"});
  const ListedJob strided = submit_held_job({"--array=1-19:2", "-c2", "--mem-per-cpu=400"});
  const ListedJob single = submit_held_job({"-c2", "--mem-per-cpu=400"});
  BOOST_TEST(array.job.array_size == 110);

  const MemoryRequest memory{MiB{150}, Per::cpu};
  BOOST_TEST(
      scheduler
          ->resize_jobs(
              {{&array, memory, "a \"note\""}, {&strided, memory, "a \"note\""}, {&single, memory, "a \"note\""}})
          .errors.empty());
  BOOST_TEST_REQUIRE(scheduler->list_jobs().size() == 3U);
  for (const ListedJob& listed_job : scheduler->list_jobs()) {
    BOOST_TEST((listed_job.job.request.memory == memory));
    BOOST_TEST(listed_job.annotations.text == "a \"note\"");
  }

  const std::vector<ListedJob> resampled = scheduler->resample_jobs({array.id, single.id, "999"});
  BOOST_TEST_REQUIRE(resampled.size() == 2U);
  BOOST_TEST(resampled[0].job.array_size + resampled[1].job.array_size == 111);

  scheduler->cancel_jobs({array.id, strided.id, single.id});
  for (const ListedJob& listed_job : scheduler->list_jobs()) BOOST_TEST(listed_job.outcome == Outcome::cancelled);
  BOOST_TEST(scheduler->resize_jobs({{&single, memory, ""}}).errors.empty());
}

BOOST_AUTO_TEST_CASE(edited_task_is_listed_separately_from_its_array) {
  const std::string array = submit({"--array=0-9", "--mem=400", "--hold", "--wrap=true"});
  get_output({"scontrol", "update", "JobId=" + array + "_4", "MinMemoryNode=900"});
  std::map<std::string, MiB> memory;
  for (const ListedJob& listed_job : scheduler->list_jobs())
    memory[listed_job.id] = listed_job.job.request.memory.value_or(MemoryRequest{}).amount;
  BOOST_TEST(memory.size() == 2U);
  BOOST_TEST(memory[array + "_[0-3,5-9]"] == MiB{400});
  BOOST_TEST(memory[array + "_4"] == MiB{900});
}

BOOST_AUTO_TEST_SUITE_END()
