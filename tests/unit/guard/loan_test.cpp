// Tests which jobs are lent memory, and their limits.

#include "guard/policy/loan.hpp"

#include "core/annotations/original_request.hpp"
#include "guard/policy/step_scaling.hpp"
#include "support/checks.hpp"

namespace snugjob::guard {
namespace {

Stamp make_lowered_stamp(MemoryRequest requested, std::int64_t granted_mib) {
  return {.requested_memory = requested, .granted_memory = MiB{granted_mib}};
}

JobAllocation make_per_node_allocation(std::int64_t memory_mib) {
  return {.request = {MiB{memory_mib}}, .memory = {memory_mib}, .cpus = {1}};
}

JobAllocation make_per_cpu_allocation(std::int64_t mib_per_cpu, std::int64_t total_cpus, std::int64_t cpus_per_task) {
  return {.request = {MiB{mib_per_cpu}, Per::cpu},
          .memory = {mib_per_cpu * total_cpus},
          .cpus = {total_cpus},
          .cpus_per_task = {cpus_per_task}};
}

}  // namespace

BOOST_AUTO_TEST_SUITE(loan)

BOOST_AUTO_TEST_CASE(lending_limit_is_original_request_unless_owner_edited_it) {
  const Stamp stamp = make_lowered_stamp({MiB{500}}, 100);
  BOOST_TEST(compute_lending_limit(stamp, make_per_node_allocation(100)).value() == MiB{500});
  for (const std::int64_t edited_mib : {0, 50, 200, 500, 900})
    BOOST_TEST(!compute_lending_limit(stamp, make_per_node_allocation(edited_mib)));
  BOOST_TEST(!compute_lending_limit(stamp, make_per_cpu_allocation(100, 1, 1)));
}

BOOST_AUTO_TEST_CASE(job_started_during_resize_is_lent_memory) {
  const Stamp restored_stamp{.requested_memory = MemoryRequest{MiB{500}}, .previous_memory = MiB{100}};
  BOOST_TEST(compute_lending_limit(restored_stamp, make_per_node_allocation(100)).value() == MiB{500});
}

BOOST_AUTO_TEST_CASE(per_cpu_lending_limit_uses_cpu_count_of_original_request) {
  Stamp stamp = make_lowered_stamp({MiB{3000}, Per::cpu}, 1500);
  BOOST_TEST(compute_lending_limit(stamp, make_per_cpu_allocation(1500, 2, 1)).value() ==
             MiB{6000});  // rounded up to a whole core
  BOOST_TEST(compute_lending_limit(stamp, make_per_cpu_allocation(750, 2, 2)).value() ==
             MiB{3000});  // CPUs doubled by MaxMemPerCPU
  BOOST_TEST(!compute_lending_limit(stamp, make_per_cpu_allocation(750, 2, 1)));

  stamp.requested_cpus = Cpus{8};
  stamp.granted_cpus = Cpus{2};
  BOOST_TEST(compute_lending_limit(stamp, make_per_cpu_allocation(1500, 2, 2)).value() == MiB{24000});
  stamp.granted_memory.reset();
  BOOST_TEST(compute_lending_limit(stamp, make_per_cpu_allocation(3000, 2, 2)).value() == MiB{24000});
}

BOOST_AUTO_TEST_CASE(requeued_job_reserves_full_request_and_does_not_borrow) {
  Stamp stamp = make_lowered_stamp({MiB{1000}, Per::cpu}, 500);
  stamp.requested_cpus = Cpus{8};
  stamp.granted_cpus = Cpus{3};
  stamp.resizable = true;

  const MemoryRequest request = get_full_memory_request(MiB{8000}, Per::cpu, Cpus{8});
  BOOST_TEST(request.amount == MiB{1000});
  BOOST_TEST(!make_requeue_stamp(stamp, request).resizable);
  BOOST_TEST(!compute_lending_limit(make_requeue_stamp(stamp, request), make_per_cpu_allocation(1000, 8, 8)));
}

BOOST_AUTO_TEST_CASE(cpus_are_lent_unless_the_owner_has_edited_them) {
  const Stamp stamp{.requested_cpus = {8}, .granted_cpus = Cpus{2}, .limit_mode = LimitMode::lend};
  BOOST_TEST(make_loan(stamp, make_per_cpu_allocation(100, 4, 2)).requested_cpus == Cpus{16});
  BOOST_TEST(!make_loan(stamp, make_per_cpu_allocation(100, 3, 3)).lends_cpus());
}

BOOST_AUTO_TEST_CASE(step_asks_for_its_fraction_of_the_reservation_and_gets_what_it_asked_for) {
  constexpr Loan loan{.reserved = {128}, .requested = {800}};
  const auto make_step = [](std::int64_t mebibytes) { return StepOptions{MemoryRequest{MiB{mebibytes}}}; };
  const auto scale_memory = [&](std::int64_t mebibytes) {
    return scale_to_reservation(loan, make_step(mebibytes)).memory->amount;
  };
  BOOST_TEST(scale_memory(800) == MiB{128});
  BOOST_TEST(scale_memory(266) == MiB{42});
  BOOST_TEST(scale_memory(1) == MiB{1});
  BOOST_TEST(scale_memory(0) == MiB{0});
  BOOST_TEST(scale_memory(801) > loan.reserved);

  BOOST_TEST(compute_step_limit(loan, MiB{42}, make_step(266)) == MiB{266});
  BOOST_TEST(compute_step_limit(loan, MiB{128}, {}) == MiB{800});
  BOOST_TEST(compute_step_limit(loan, MiB{128}, make_step(unbounded)) <= MiB{800});
}

BOOST_AUTO_TEST_CASE(step_of_a_job_with_lowered_cpus_fits_the_reserved_cpus) {
  constexpr Loan loan{.reserved = {200}, .requested = {800}, .reserved_cpus = {2}, .requested_cpus = {8}};
  const StepOptions half{MemoryRequest{MiB{100}, Per::cpu}, Cpus{4}, 1};
  BOOST_TEST((scale_to_reservation(loan, half) == StepOptions{MemoryRequest{MiB{100}, Per::cpu}, Cpus{1}, 1}));
  BOOST_TEST(compute_step_limit(loan, MiB{100}, half) == MiB{400});
  BOOST_TEST(scale_to_reservation(loan, {.task_count = 8}).overcommit);
  BOOST_TEST(!scale_to_reservation(loan, {.task_count = 9}).overcommit);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace snugjob::guard
