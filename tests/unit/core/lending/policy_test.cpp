// The banker's test: examples, and seeded sequences of arrivals, growth and ends.
#include "core/lending/policy.hpp"

#include <algorithm>
#include <vector>

#include "support/checks.hpp"
#include "support/random_source.hpp"

namespace snugjob::lending {

BOOST_AUTO_TEST_SUITE(lending_policy)

constexpr NodeLimits node{.capacity = {1000}, .schedulable = {1000}, .margin = {20}};

JobMemory make_lowered(std::int64_t claim, std::int64_t used, Lifetime lifetime = Lifetime::bounded) {
  return {.claim = {claim}, .used = {used}, .is_lowered = true, .lifetime = lifetime, .state = RunState::running};
}

JobMemory make_unchanged(std::int64_t claim) { return {.claim = {claim}, .state = RunState::running}; }

JobMemory make_delayed(JobMemory job, bool is_overdue = false) {
  job.state = RunState::delayed;
  job.is_overdue = is_overdue;
  return job;
}

JobMemory make_growing(JobMemory job) {
  job.is_growing = true;
  return job;
}

// Returns one letter for each job: d(elayed), r(unning) or p(aused).
std::string format_next_states(std::vector<JobMemory> jobs, const NodeLimits& limits = node) {
  update_run_states(jobs, limits);
  std::string letters;
  for (const JobMemory& job : jobs) letters += "drp"[std::to_underlying(job.state)];
  return letters;
}

BOOST_AUTO_TEST_CASE(job_is_paused_before_it_takes_memory_that_an_earlier_job_needs) {
  BOOST_TEST(format_next_states({make_lowered(800, 500), make_growing(make_lowered(800, 160))}) == "rr");
  BOOST_TEST(format_next_states({make_lowered(800, 500), make_growing(make_lowered(800, 161))}) == "rp");
  BOOST_TEST(format_next_states({make_lowered(800, 500), make_lowered(800, 180)}) == "rr");
  BOOST_TEST(format_next_states({make_lowered(800, 500), make_lowered(800, 181)}) == "rp");
}

BOOST_AUTO_TEST_CASE(paused_job_that_is_ending_runs_while_one_margin_is_free) {
  JobMemory cancelled_job = make_lowered(800, 380, Lifetime::ending);
  cancelled_job.state = RunState::paused;
  BOOST_TEST(format_next_states({make_lowered(700, 600), cancelled_job}).ends_with('r'));
  BOOST_TEST(format_next_states({make_lowered(700, 601), cancelled_job}).ends_with('p'));
}

BOOST_AUTO_TEST_CASE(claims_within_the_scheduler_limit_are_never_delayed_or_paused) {
  constexpr NodeLimits short_node{.capacity = {900}, .schedulable = {1000}, .margin = {20}};
  BOOST_TEST(format_next_states({make_lowered(400, 390), make_lowered(400, 390), make_delayed(make_unchanged(200))},
                                short_node) == "rrr");
  BOOST_TEST(format_next_states({make_unchanged(900), make_delayed(make_unchanged(900))}) == "rr");
}

BOOST_AUTO_TEST_CASE(unchanged_job_begins_only_with_its_whole_claim) {
  BOOST_TEST(format_next_states({make_lowered(800, 100), make_delayed(make_unchanged(201))}) == "rd");
  BOOST_TEST(format_next_states({make_lowered(500, 100), make_lowered(500, 100), make_delayed(make_unchanged(300))}) ==
             "rrr");
}

BOOST_AUTO_TEST_CASE(no_job_begins_while_one_is_paused) {
  BOOST_TEST(format_next_states({make_lowered(800, 500), make_lowered(800, 190), make_delayed(make_lowered(5, 0))}) ==
             "rpd");
}

BOOST_AUTO_TEST_CASE(order_does_not_rely_on_indefinite_jobs) {
  const JobMemory large_job = make_delayed(make_lowered(900, 0));
  BOOST_TEST(format_next_states({make_lowered(300, 200), large_job}) == "rr");
  BOOST_TEST(format_next_states({make_lowered(300, 200, Lifetime::indefinite), large_job}) == "rd");
  BOOST_TEST(format_next_states({make_lowered(600, 0, Lifetime::indefinite),
                                 make_delayed(make_lowered(600, 0, Lifetime::indefinite))}) == "rd");
}

BOOST_AUTO_TEST_CASE(order_does_not_rely_on_shared_memory_files_being_removed) {
  JobMemory staging_job = make_lowered(300, 200);
  staging_job.persistent = Bytes{200};
  BOOST_TEST(format_next_states({staging_job, make_delayed(make_lowered(900, 0))}) == "rd");
}

BOOST_AUTO_TEST_CASE(preemptor_begins_beside_the_job_that_is_suspended_for_it) {
  BOOST_TEST(format_next_states({make_lowered(800, 100, Lifetime::suspended), make_delayed(make_unchanged(600))})
                 .ends_with('r'));
}

BOOST_AUTO_TEST_CASE(lowered_job_begins_only_if_it_can_take_half_of_its_reservation) {
  JobMemory job = make_delayed(make_lowered(900, 0));
  job.reserved = Bytes{320};
  BOOST_TEST(format_next_states({make_lowered(800, 500), job}) == "rr");
  job.reserved = Bytes{322};
  BOOST_TEST(format_next_states({make_lowered(800, 500), job}) == "rd");
}

BOOST_AUTO_TEST_CASE(delayed_job_is_overtaken_only_by_jobs_whose_claims_leave_room_for_it) {
  const JobMemory holder = make_lowered(800, 700);
  const JobMemory task = make_delayed(make_lowered(150, 0));
  BOOST_TEST(format_next_states({holder, make_delayed(make_unchanged(600)), task, task, task}) == "rdrrd");
  BOOST_TEST(format_next_states({holder, make_delayed(make_unchanged(900)), task}) == "rdd");

  JobMemory large_job = make_delayed(make_lowered(950, 0));
  large_job.reserved = Bytes{900};
  const JobMemory large_task = make_delayed(make_lowered(600, 0));
  BOOST_TEST(format_next_states({holder, large_job, large_task}) == "rdr");
  BOOST_TEST(format_next_states({holder, make_delayed(large_job, true), large_task, task}) == "rddr");
}

BOOST_AUTO_TEST_CASE(overdue_job_that_waits_for_an_indefinite_job_is_overtaken) {
  const JobMemory task = make_delayed(make_lowered(600, 0));
  BOOST_TEST(format_next_states({make_unchanged(300), make_delayed(make_lowered(800, 0), true), task}) == "rdr");
}

BOOST_AUTO_TEST_CASE(first_job_runs_when_outside_usage_has_stalled_the_node) {
  constexpr NodeLimits reduced_node{.capacity = {602}, .schedulable = {1000}, .margin = {20}};
  BOOST_TEST(format_next_states({make_lowered(800, 400), make_lowered(800, 200)}, reduced_node) == "rp");
}

BOOST_AUTO_TEST_CASE(reserve_ends_a_stall_after_growth_beyond_the_margin) {
  const std::vector jobs{make_unchanged(300), make_lowered(600, 400), make_lowered(600, 300)};
  NodeLimits limits = node;
  BOOST_TEST(format_next_states(jobs, limits) == "rpp");
  limits.reserve = Bytes{100};
  BOOST_TEST(format_next_states(jobs, limits) == "rrp");
}

// A node on which each job grows to a random peak, and then ends once it has run for long enough.
class SimulatedNode {
 public:
  explicit SimulatedNode(std::uint64_t seed) : random_(seed) {}

  // Returns whether a job is paused.
  bool run_step(bool accepts_jobs) {
    if (accepts_jobs && jobs_.size() < 12 && random_.pick_bool(30)) add_job();
    update_run_states(jobs_, node);
    BOOST_REQUIRE(is_safe(jobs_, node));
    // Between updates the jobs grow by as much as the policy allows, and at least by the margin.
    std::int64_t growth_budget =
        std::max(compute_growth_allowance(jobs_, node).value_or(node.capacity), node.margin).value;
    const bool has_paused_job = std::ranges::contains(jobs_, RunState::paused, &JobMemory::state);
    for (std::size_t index = jobs_.size(); index-- > 0;) advance_job(index, growth_budget);
    BOOST_REQUIRE(is_safe(jobs_, node));
    return has_paused_job;
  }

  [[nodiscard]] const std::vector<JobMemory>& jobs() const { return jobs_; }
  [[nodiscard]] std::int64_t max_delay_steps() const { return max_delay_steps_; }

 private:
  struct Progress {
    std::int64_t peak;
    std::int64_t remaining_steps;
    std::int64_t delay_steps = 0;
  };

  void add_job() {
    const bool is_lowered = random_.pick_bool(85);
    const std::int64_t claim = random_.pick_integer(10, is_lowered ? 1000 : 400);
    Bytes unchanged_total{claim};
    for (const JobMemory& job : jobs_) unchanged_total += job.is_lowered ? Bytes{0} : job.claim;
    if (!is_lowered && unchanged_total > node.schedulable) return;  // the scheduler reserves these in full
    jobs_.push_back({.claim = {claim},
                     .reserved = {is_lowered ? random_.pick_integer(1, claim / 2) : claim},
                     .is_lowered = is_lowered,
                     .lifetime = random_.pick_bool(15) ? Lifetime::indefinite : Lifetime::bounded});
    progress_.push_back({random_.pick_bool(50) ? claim : random_.pick_integer(1, claim), random_.pick_integer(1, 20)});
  }

  void advance_job(std::size_t index, std::int64_t& growth_budget) {
    JobMemory& job = jobs_[index];
    Progress& progress = progress_[index];
    if (job.state == RunState::delayed) max_delay_steps_ = std::max(max_delay_steps_, ++progress.delay_steps);
    job.is_overdue = job.state == RunState::delayed && progress.delay_steps > 20;
    if (job.state != RunState::running) return;
    const std::int64_t growth = std::min({progress.peak - job.used.value, growth_budget, random_.pick_integer(0, 200)});
    growth_budget -= growth;
    job.used += Bytes{growth};
    job.is_growing = growth > 0;
    if (random_.pick_bool(3)) job.used = Bytes{job.used.value / 2};
    if (job.used.value < progress.peak || --progress.remaining_steps > 0) return;
    jobs_.erase(jobs_.begin() + static_cast<std::ptrdiff_t>(index));
    progress_.erase(progress_.begin() + static_cast<std::ptrdiff_t>(index));
  }

  testing::RandomSource random_;
  std::vector<JobMemory> jobs_;
  std::vector<Progress> progress_;
  std::int64_t max_delay_steps_ = 0;
};

BOOST_AUTO_TEST_CASE(no_sequence_reaches_a_shortage_a_deadlock_or_starvation) {
  int paused_step_count = 0;
  for (std::uint64_t seed = 1; seed <= 12; ++seed) {
    BOOST_TEST_CONTEXT("seed " << seed) {
      SimulatedNode simulated(seed);
      for (int step = 0; step < 3000; ++step) paused_step_count += simulated.run_step(true) ? 1 : 0;
      for (int step = 0; step < 1500 && !simulated.jobs().empty(); ++step) simulated.run_step(false);
      BOOST_TEST(simulated.jobs().empty());
      BOOST_TEST(simulated.max_delay_steps() < 1500);
    }
  }
  BOOST_TEST(paused_step_count > 1000);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace snugjob::lending
