// Conversion from job_desc_msg_t to Job, and from Decision to job_desc_msg_t.
#include "job_submit/job_desc.hpp"

#include "slurm_stubs.hpp"
#include "support/checks.hpp"

using namespace snugjob;
using namespace snugjob::plugin;
using namespace snugjob::testing;

BOOST_AUTO_TEST_SUITE(job_desc)

// Lowers 8 CPUs and 8000 MiB to 2 CPUs and 1000 MiB.
Decision make_lowering_decision() {
  return {.memory = {Reason::lowered, MiB{8000}, MiB{1000}},
          .cpus = {Reason::lowered, Cpus{8}, Cpus{2}},
          .new_memory = MemoryRequest{MiB{1000}},
          .new_cpus_per_task = Cpus{2},
          .stamp = Stamp{.requested_memory = MemoryRequest{MiB{8000}}, .granted_memory = MiB{1000}}};
}

BOOST_AUTO_TEST_CASE(unset_fields_give_an_empty_request) {
  const Job job = convert_submission(JobDesc());
  BOOST_TEST((!job.request.memory && !job.request.time && !job.request.scratch && !job.request.cpus_per_task));
  BOOST_TEST((!job.requeue && !job.interactive && !job.heterogeneous && !job.has_licenses && !job.has_deadline));
  BOOST_TEST((job.rewritable && !job.request.exclusive && !job.request.partially_parsed));
  BOOST_TEST(job.array_size == 1);
}

BOOST_AUTO_TEST_CASE(submission_fields_are_converted) {
  JobDesc description;
  JobDesc::set_text(description.name, "align");
  JobDesc::set_text(description.account, "lab");
  JobDesc::set_text(description.partition, "a,b");
  JobDesc::set_text(description.array_inx, "1-10:3");
  JobDesc::set_text(description.licenses, "matlab");
  description.num_tasks = 3;
  description.cpus_per_task = 4;
  description.time_limit = 90;
  description.pn_min_tmp_disk = 500;
  description.requeue = 0;
  description.deadline = 1'800'000'000;
  description.het_job_offset = 0;
  description.shared = JOB_SHARED_NONE;
  const Job job = convert_submission(description);
  BOOST_TEST(job.identity.name == "align");
  BOOST_TEST(job.account == "lab");
  BOOST_TEST(join(job.request.partitions, " ") == "a b");
  BOOST_TEST(job.array_size == 4);
  BOOST_TEST(get_cpu_count(job.request) == Cpus{12});
  BOOST_TEST(job.request.time == minutes(90));
  BOOST_TEST(job.request.scratch == MiB{500});
  BOOST_TEST(job.requeue == false);
  BOOST_TEST((job.has_licenses && job.has_deadline && job.heterogeneous && job.request.exclusive));
}

BOOST_AUTO_TEST_CASE(memory_field_encodes_amount_and_unit_in_both_directions) {
  for (const auto& [field, memory] : {std::pair<std::uint64_t, MemoryRequest>{4096, {MiB{4096}, Per::node}},
                                      {512 | MEM_PER_CPU, {MiB{512}, Per::cpu}},
                                      {0, {MiB{0}, Per::node}}}) {
    JobDesc description;
    apply_to_job_desc({.new_memory = memory}, {}, description);
    BOOST_TEST(description.pn_min_memory == field);
    BOOST_TEST((convert_submission(description).request.memory == memory), field);
  }
}

BOOST_AUTO_TEST_CASE(infinite_time_limit_is_unbounded) {
  JobDesc description;
  description.time_limit = INFINITE;
  BOOST_TEST(convert_submission(description).request.time == Seconds{unbounded});
}

BOOST_AUTO_TEST_CASE(environment_supplies_hints_and_opt_out) {
  JobDesc description;
  description.set_environment({"", "S", "SNUGJOB=off", "SNUGJOB_CLASS=sort", "SNUGJOB_INPUT_BYTES=42"});
  const Job job = convert_submission(description);
  BOOST_TEST(job.opted_out);
  BOOST_TEST(job.identity.hints.job_class == "sort");
  BOOST_TEST(job.identity.hints.input_bytes == 42);
}

BOOST_AUTO_TEST_CASE(cron_and_overcommit_prevent_rewriting) {
  std::array<JobDesc, 2> descriptions;
  descriptions[0].bitflags = CRON_JOB;
  descriptions[1].overcommit = 1;
  for (const JobDesc& description : descriptions) BOOST_TEST(!convert_submission(description).rewritable);
}

BOOST_AUTO_TEST_CASE(srun_cpu_count_variable_is_detected) {
  JobDesc description;
  BOOST_TEST(!convert_submission(description).has_step_cpus_variable);
  description.set_environment({"SRUN_CPUS_PER_TASK=4"});
  BOOST_TEST(convert_submission(description).has_step_cpus_variable);
}

BOOST_AUTO_TEST_CASE(exported_variables_hold_the_request_if_cpus_are_lent) {
  JobDesc description;
  description.set_environment({"PATH=/bin"});
  description.cpus_per_task = 8;
  Decision decision = make_lowering_decision();
  decision.limit_mode = LimitMode::lend;
  decision.stamp->requested_cpus = Cpus{8};
  apply_to_job_desc(decision, {.export_as = {"THREADS"}}, description);
  BOOST_TEST(description.cpus_per_task == 2);
  BOOST_TEST(contains_text(description.format_environment(), "THREADS=8"));
}

BOOST_AUTO_TEST_CASE(update_reads_min_cpus_and_ignores_shared) {
  JobDesc changes;
  changes.min_cpus = 6;
  changes.shared = JOB_SHARED_NONE;
  const Job job = convert_update(changes);
  BOOST_TEST((job.is_update && !job.request.exclusive));
  BOOST_TEST(get_cpu_count(job.request) == Cpus{6});
}

BOOST_AUTO_TEST_CASE(lowering_cpus_scales_every_cpu_field) {
  JobDesc description;
  description.cpus_per_task = description.pn_min_cpus = 8;
  description.min_cpus = 24;
  description.tres_per_task = slurm_xstrdup("cpu=8,gres/gpu=8");
  apply_to_job_desc(make_lowering_decision(), {}, description);
  BOOST_TEST(description.cpus_per_task == 2);
  BOOST_TEST(description.pn_min_cpus == 2);
  BOOST_TEST(description.min_cpus == 6U);
  BOOST_TEST(description.tres_per_task == "cpu=2,gres/gpu=8");
  BOOST_TEST(description.environment == nullptr);
}

BOOST_AUTO_TEST_CASE(lowering_replaces_variables_and_frees_each_replaced_string) {
  const std::size_t initial_count = count_slurm_allocations();
  {
    JobDesc description;
    description.cpus_per_task = 8;
    description.admin_comment = slurm_xstrdup("ticket-7");
    description.tres_per_task = slurm_xstrdup("cpu:8");
    description.set_environment({"THREADS=8", "THREADS_MAX=9", "SNUGJOB_ASKED_CPUS=64"});
    const Decision decision = make_lowering_decision();
    apply_to_job_desc(decision, {.export_as = {"THREADS"}}, description);
    BOOST_TEST(description.format_environment() == "THREADS_MAX=9 SNUGJOB_STAMP=" + set_stamp("", *decision.stamp) +
                                                       " SNUGJOB_ASKED_MEM_MIB=8000 SNUGJOB_ASKED_CPUS=8 THREADS=2");
    BOOST_TEST(description.environment[description.env_size] == nullptr);
    BOOST_TEST(contains_text(description.admin_comment, "ticket-7"));
    BOOST_TEST((find_stamp(description.admin_comment) == decision.stamp));
    BOOST_TEST(description.min_cpus == NO_VAL);
  }
  BOOST_TEST(count_slurm_allocations() == initial_count);
}

BOOST_AUTO_TEST_CASE(unchanged_job_is_marked_and_loses_only_reserved_variables) {
  JobDesc description;
  description.set_environment({"THREADS=8", "SNUGJOB_ASKED_MEM_MIB=1", "SNUGJOB_STAMP=snugjob:1,mem=9000/node",
                               "SNUGJOB_LOAN=1/2/3", "SNUGJOB_STAMPS=1"});
  apply_to_job_desc({}, {.export_as = {"THREADS"}}, description);
  BOOST_TEST(description.format_environment() == "THREADS=8 SNUGJOB_STAMPS=1 SNUGJOB_STAMP=none");
  BOOST_TEST(description.admin_comment == nullptr);
  BOOST_TEST(description.pn_min_memory == NO_VAL64);
}

BOOST_AUTO_TEST_SUITE_END()
