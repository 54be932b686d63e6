// The queue of decisions and its counters.
#include "job_submit/decision_queue.hpp"

#include "support/checks.hpp"

using namespace snugjob;
using namespace snugjob::plugin;
using namespace std::chrono_literals;

BOOST_AUTO_TEST_SUITE(decision_queue)

BOOST_AUTO_TEST_CASE(full_queue_drops_new_events_but_counts_their_reasons) {
  DecisionQueue queue;
  for (uid_t uid = 0; uid < DecisionQueue::capacity + 3; ++uid)
    queue.push({.uid = uid, .decision = {.memory = {Reason::no_gain}, .cpus = {Reason::observed}}}, 1us);
  std::vector<DecisionEvent> batch;
  queue.drain(batch);
  BOOST_REQUIRE(batch.size() == DecisionQueue::capacity);
  BOOST_TEST(batch.back().uid == DecisionQueue::capacity - 1);
  const HookCounts counts = queue.counts();
  BOOST_TEST(counts.dropped == 3);
  BOOST_TEST(counts.memory_reasons.at(std::to_underlying(Reason::no_gain)) == std::ssize(batch) + 3);
  BOOST_TEST(counts.cpu_reasons.at(std::to_underlying(Reason::observed)) == std::ssize(batch) + 3);

  queue.push({.uid = 7}, 1us);
  queue.drain(batch);
  BOOST_REQUIRE(batch.size() == 1U);
  BOOST_TEST(batch.front().uid == 7U);
}

BOOST_AUTO_TEST_CASE(latency_bounds_are_inclusive) {
  DecisionQueue queue;
  for (const auto latency : {5000ns, 5001ns, 10'000ns, 10'000'001ns}) queue.push({}, latency);
  BOOST_TEST((queue.counts().latency_buckets == std::to_array<std::int64_t>({1, 2, 0, 0, 0, 0, 0, 0, 1})));
  BOOST_TEST(queue.counts().total_latency.count() == 10'020'002);
}

BOOST_AUTO_TEST_CASE(unsatisfiable_requests_are_counted_by_action) {
  DecisionQueue queue;
  queue.push({}, 1us);
  for (const bool rejected : {true, false, false})
    queue.push({.decision = {.rejection = Rejection{}, .rejected = rejected}}, 1us);
  BOOST_TEST(queue.counts().rejected == 1);
  BOOST_TEST(queue.counts().unsatisfiable_accepted == 2);
}

BOOST_AUTO_TEST_SUITE_END()
