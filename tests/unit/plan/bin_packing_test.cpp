// Tests Timeline, JobIndex, and the conversion of a queue to a Workload.
#include "plan/bin_packing.hpp"

#include <format>
#include <random>

#include "core/annotations/stamp.hpp"
#include "plan/job_index.hpp"
#include "plan/queue_workload.hpp"
#include "support/csv_tables.hpp"

using namespace snugjob;
using namespace snugjob::provision;
using namespace snugjob::testing;

namespace {

std::vector<JobDemand> make_random_demands(std::mt19937& random, std::size_t count) {
  const auto draw_amount = [&](std::int64_t max_amount) {
    return std::uniform_int_distribution<std::int64_t>(1, max_amount)(random);
  };
  std::vector<JobDemand> demands(count);
  for (JobDemand& demand : demands)
    demand = {{{draw_amount(100), draw_amount(8), draw_amount(50)}}, draw_amount(draw_amount(5000))};
  return demands;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(packing)

BOOST_AUTO_TEST_CASE(timeline_never_exceeds_capacity_or_target_time) {
  std::mt19937 random(1);
  const ResourceVector capacity{{400, 32, 300}};
  for (int iteration = 0; iteration < 20; ++iteration) {
    Timeline node(capacity, {});
    std::multimap<std::int64_t, JobDemand> started;
    for (const JobDemand& demand : make_random_demands(random, 100)) {
      const auto start = node.find_earliest_start(demand);
      if (start) node.add_job(demand, started.emplace(*start, demand)->first);
    }
    BOOST_TEST(started.rbegin()->first <= Horizon{}.target_time);
    for (const auto& [timestamp, ignored] : started) {
      ResourceVector used;
      for (const auto& [start, demand] : started) {
        if (start > timestamp || timestamp >= start + demand.seconds) continue;
        std::ranges::transform(used.amount, demand.resources.amount, used.amount.begin(), std::plus{});
      }
      BOOST_TEST((used.fits_within(node.compute_peak_usage()) && node.compute_peak_usage().fits_within(capacity)));
    }
  }
}

BOOST_AUTO_TEST_CASE(job_index_matches_linear_scan) {
  std::mt19937 random(2);
  std::vector<JobIndex::Entry> remaining;
  for (const JobDemand& demand : make_random_demands(random, 300)) remaining.push_back({demand, remaining.size()});
  JobIndex job_index(remaining, JobIndex::SearchMode::exhaustive);
  for (; !remaining.empty(); job_index.begin_node()) {
    Timeline node({{200, 16, 100}}, {});
    std::erase_if(remaining, [&](const JobIndex::Entry& job) {
      const auto start = node.find_earliest_start(job.demand);
      if (!start) return false;
      const JobIndex::Handle found = job_index.find_first_fit(node).value_or(JobIndex::Handle{remaining.size()});
      BOOST_TEST_REQUIRE(found.rank == job.rank);
      BOOST_TEST_REQUIRE(found.start == *start);
      node.add_job(job.demand, *start);
      job_index.remove(found);
      return true;
    });
    BOOST_TEST(!job_index.find_first_fit(node).has_value());
  }
}

BOOST_AUTO_TEST_SUITE_END()

struct QueueFixture {
  Catalog catalog{{{.name = "small", .cpus = {4}, .memory = {8000}}}};
  ClassRules rules;
  RunTimes run_times{rules};

  // Formats each JobDemand as "SECONDS:MIB:CPUS".
  [[nodiscard]] std::string summarize_demands(const ListedJob& listed_job, bool as_requested = false) const {
    Workload workload(catalog);
    add_listed_jobs(workload, {listed_job}, run_times, {Seconds{10'000}, hours(1), as_requested});
    std::vector<std::string> entries;
    for (const JobGroup& group : workload.groups()) {
      for (const auto& [resources, seconds] : group.demands) {
        entries.push_back(std::format("{}:{}:{}", seconds, resources.amount[ResourceVector::memory],
                                      resources.amount[ResourceVector::cpus] / ResourceVector::millicpus_per_cpu));
      }
    }
    return join(entries, " ");
  }
  void add_completed_job(const std::string& user, const std::string& name, double seconds) {
    run_times.add_job({.identity = {user, name}, .start_time = 100, .end_time = 100 + seconds});
  }
};

BOOST_FIXTURE_TEST_SUITE(live_queue, QueueFixture)

BOOST_AUTO_TEST_CASE(run_time_is_class_mean_else_site_mean_else_time_limit) {
  BOOST_TEST(summarize_demands({.job = {.request = {.time = Seconds{77}}}}) == "77:0:1");
  add_completed_job("alice", "align", 100);
  add_completed_job("alice", "align", 300);
  add_completed_job("bob", "align", 800);
  BOOST_TEST(summarize_demands({.job = {.identity = {"alice", "align"}}}) == "200:0:1");
  BOOST_TEST(summarize_demands({.job = {.identity = {"carol", "align"}}}) == "400:0:1");
}

BOOST_AUTO_TEST_CASE(running_jobs_use_remaining_time_and_held_jobs_are_skipped) {
  BOOST_TEST(summarize_demands({.state = JobState::running, .start_time = 9000}) == "2600:0:1");
  BOOST_TEST(summarize_demands({.pending_reason = "JobHeldUser"}) == "");
  BOOST_TEST(summarize_demands({.state = JobState::finished}) == "");
}

BOOST_AUTO_TEST_CASE(array_and_multi_node_jobs_add_one_demand_per_task_or_node) {
  BOOST_TEST(summarize_demands({.job = {.array_size = 2}}) == "3600:0:1 3600:0:1");
  BOOST_TEST(summarize_demands({.job = {.request = {.task_count = 6, .memory = MemoryRequest{MiB{1000}, Per::cpu}}}}) ==
             "3600:3000:3 3600:3000:3");
}

BOOST_AUTO_TEST_CASE(as_requested_restores_request_of_lowered_job) {
  const ListedJob lowered_job{
      .job = {.request = {.memory = MemoryRequest{MiB{500}}}},
      .annotations = {.stamp = Stamp{.requested_memory = MemoryRequest{MiB{4000}}, .granted_memory = MiB{500}}}};
  BOOST_TEST(summarize_demands(lowered_job) == "3600:500:1");
  BOOST_TEST(summarize_demands(lowered_job, true) == "3600:4000:1");
}

BOOST_AUTO_TEST_SUITE_END()
