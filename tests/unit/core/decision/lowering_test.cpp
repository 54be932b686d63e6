// Which jobs are lowered, and to what amounts, for a fixed prediction.
#include "support/random_cluster.hpp"
#include "support/slurm_cluster.hpp"

using namespace snugjob;
using namespace snugjob::testing;

struct LoweringFixture : SlurmFixture {
  explicit LoweringFixture(const std::string& conf = R"(NodeName=n[1-2] CPUs=16 RealMemory=190000 Gres=gpu:1
                                                 PartitionName=main Nodes=ALL Default=YES DefMemPerCPU=2000
                                                 PartitionName=capped Nodes=ALL MaxMemPerCPU=10240
                                                 PartitionName=whole Nodes=ALL OverSubscribe=EXCLUSIVE)")
      : SlurmFixture(conf) {
    policy.memory.guarded.match_all = true;
    model.prediction = {.run_count = 30,
                        .memory_if_lent = MiB{6001},
                        .memory_if_hard = MiB{7000},
                        .mean_cpus = 0.5,
                        .max_run_time = hours(1)};
  }

  [[nodiscard]] std::string get_lowered_options(const std::string& options) const {
    return slurm::format_lowered_options(decide_job(options), parse_command("sbatch " + options).components.front());
  }

  [[nodiscard]] Reason get_memory_reason(const std::string& options = "--mem=32G") const {
    return decide_job(options).memory.reason;
  }
};

BOOST_FIXTURE_TEST_SUITE(lowering, LoweringFixture)

BOOST_AUTO_TEST_CASE(lowered_memory_keeps_requested_form) {
  BOOST_TEST(get_lowered_options("-c4 --mem=16G") == "--mem=6001M");
  BOOST_TEST(get_lowered_options("-c4 --mem-per-cpu=4G") == "--mem-per-cpu=1501M");
  policy.cpu = {Mode::enforce, 0.125};
  BOOST_TEST(get_lowered_options("-c4 --mem-per-cpu=4G") == "--mem-per-cpu=3002M --cpus-per-task=2");
  policy.memory.unprotected.match_all = true;
  BOOST_TEST(get_lowered_options("--gpus=1 --mem-per-gpu=32G") == "");
}

BOOST_AUTO_TEST_CASE(lowering_cpus_preserves_total_of_per_cpu_memory) {
  policy.cpu = {Mode::enforce, 0.125};
  policy.memory.mode = Mode::off;
  BOOST_TEST(get_lowered_options("-c4 --mem-per-cpu=4G") == "--mem-per-cpu=8G --cpus-per-task=2");
  BOOST_TEST(get_lowered_options("-c4") == "--mem-per-cpu=4000M --cpus-per-task=2");
  BOOST_TEST(get_lowered_options("-n4 --mem=4G") == "");
}

BOOST_AUTO_TEST_CASE(cpus_are_not_lowered_below_max_mem_per_cpu_requirement) {
  policy.cpu = {Mode::enforce, 5};
  policy.memory.mode = Mode::off;
  BOOST_TEST(get_lowered_options("-p capped -c8 --mem=30G") == "--cpus-per-task=3");
  BOOST_TEST(decide_job("-p capped -c3 --mem=30G").cpus.reason == Reason::no_gain);
}

BOOST_AUTO_TEST_CASE(default_memory_is_lowered_and_whole_node_request_is_not) {
  BOOST_TEST(decide_job("-c4").memory.requested == MiB{8000});
  BOOST_TEST(get_lowered_options("-c4") == "--mem-per-cpu=1501M");
  for (const char* options : {"--mem=0", "--exclusive --mem=32G", "-p whole --mem=32G"})
    BOOST_TEST(get_memory_reason(options) == Reason::whole_node, options);
  BOOST_TEST(get_memory_reason("-p main,capped -c4") == Reason::not_requested);
}

BOOST_AUTO_TEST_CASE(unprotected_jobs_are_lowered_only_if_policy_allows) {
  const std::vector<std::string> unprotected{"-N2", "-n2", "--gres=gpu:1", "-L sim:1", "--deadline=x"};
  for (const std::string& options : unprotected) {
    const Decision decision = decide_job(options + " --mem=32G");
    BOOST_TEST(decision.memory.reason == Reason::unprotected, options);
    BOOST_TEST((decision.memory.recommended && !decision.new_memory && !decision.stamp), options);
  }
  policy.memory.unprotected.engines = {"nextflow"};
  BOOST_TEST(get_memory_reason("-J nf-A_(1) -N2 --mem=32G") == Reason::lowered);
  policy.memory.unprotected.causes = {UnprotectedReason::gpu};
  BOOST_TEST(get_memory_reason("--gres=gpu:1 --mem=32G") == Reason::lowered);
  for (const char* options : {"--gres=gpu:1 -L sim:1 --mem=32G", "--gres=gpu:1 -N2 --mem=32G"})
    BOOST_TEST(get_memory_reason(options) == Reason::unprotected, options);
  policy.memory.unprotected.match_all = true;
  for (const std::string& options : unprotected)
    BOOST_TEST(get_memory_reason(options + " --mem=32G") == Reason::lowered, options);
}

BOOST_AUTO_TEST_CASE(skipped_model_gives_the_reason_of_the_policy) {
  const Job job = parse_command("sbatch -c4 --mem=32G job.sh").components.front();
  BOOST_TEST(snugjob::decide_job(job, policy, catalog, nullptr).memory.reason == Reason::no_model);
  for (const auto& [mode, expected_reason] : {std::pair{Mode::enforce, Reason::unprotected},
                                              {Mode::observe, Reason::observed},
                                              {Mode::off, Reason::switched_off}}) {
    policy.memory.mode = mode;
    const Decision decision = snugjob::decide_job(job, policy, catalog, nullptr, {.is_model_skipped = true});
    BOOST_TEST(decision.memory.reason == expected_reason);
    BOOST_TEST(decision.cpus.reason == Reason::observed);
  }
}

BOOST_AUTO_TEST_CASE(stale_catalog_reports_an_unsatisfiable_job_without_rejecting_it) {
  const Job job = parse_command("sbatch --mem=1T job.sh").components.front();
  for (const bool is_stale : {false, true}) {
    const Decision decision = snugjob::decide_job(job, policy, catalog, &model, {.is_catalog_stale = is_stale});
    BOOST_TEST((decision.rejection && decision.rejected == !is_stale));
  }
}

BOOST_AUTO_TEST_CASE(long_jobs_and_jobs_that_cannot_be_rerun_are_protected) {
  model.prediction->max_run_time = hours(30);
  for (const std::string options : {"--no-requeue", "-J nf-A_(1)", "-J cromwell_1a2b3c4d_sortBam"})
    BOOST_TEST(get_memory_reason(options + " --mem=32G") == Reason::lowered, options);
  BOOST_TEST(!decide_job("--mem=32G").stamp.value().owner_allows_requeue);
  BOOST_TEST(decide_job("--requeue --mem=32G").stamp.value().owner_allows_requeue);
}

BOOST_AUTO_TEST_CASE(cpus_that_max_mem_per_cpu_adds_are_kept) {
  BOOST_TEST(get_lowered_options("-p capped --mem=60G") == "--mem=6001M --mincpus=6");
  BOOST_TEST(get_lowered_options("-p capped -c6 --mem=60G") == "--mem=6001M");
  for (const char* options : {"-p capped -c2 --mem=60G", "-p capped --mem-per-cpu=60G", "-p capped,main --mem=60G"})
    BOOST_TEST(get_memory_reason(options) == Reason::no_gain, options);
}

BOOST_AUTO_TEST_CASE(added_cpus_go_to_the_task_from_slurm_24_11_4) {
  slurm::Cluster cluster = slurm::read_slurm_conf("slurm.conf", make_file_reader({{"slurm.conf", "NodeName=n"}}));
  for (const auto& [version, is_expected] : {std::pair{"", false},
                                             {"22.05.8", false},
                                             {"24.11.3", false},
                                             {"24.11.4", true},
                                             {"24.11.10", true},
                                             {"25.05.0", true}}) {
    cluster.slurm_version = version;
    catalog.adds_cpus_to_task = slurm::build_catalog(cluster).adds_cpus_to_task;
    BOOST_TEST(get_lowered_options("-p capped --mem=60G").ends_with(" --cpus-per-task=6") == is_expected, version);
    BOOST_TEST(decide_job("-p capped --mem=60G").stamp.value().requested_cpus == Cpus{is_expected ? 6 : 1});
  }
}

BOOST_AUTO_TEST_CASE(borrower_does_not_fit_a_node_that_is_too_small_for_its_request) {
  const LoweringFixture mixed(R"(NodeName=small CPUs=16 RealMemory=16000
                                 NodeName=large CPUs=16 RealMemory=190000 Features=large
                                 PartitionName=main Nodes=ALL Default=YES)");
  BOOST_TEST(mixed.get_lowered_options("--mem=32G") == "--mem=16001M");
  BOOST_TEST(mixed.get_lowered_options("--mem=32G -C large") == "--mem=6001M");
  BOOST_TEST(mixed.get_lowered_options("--mem=16000") == "--mem=6001M");
}

BOOST_AUTO_TEST_CASE(workflow_drivers_are_exempt_and_their_tasks_are_not) {
  for (const char* text : {"nextflow -bg \\\n run main.nf", "snakemake -j 9", "java -jar cromwell-92.jar run a.wdl",
                           "toil-cwl-runner a.cwl", "python a.py --batchSystem slurm", "sbatch --wait b.sh"}) {
    script = text;
    BOOST_TEST(get_memory_reason() == Reason::pilot, text);
    BOOST_TEST(get_memory_reason("-J nf-A_(1) --mem=32G") == Reason::lowered, text);
  }
  for (const char* text : {"cd /data/nextflow/work", "sbatch --wait-all-nodes=1 next.sh"}) {
    script = text;
    BOOST_TEST(get_memory_reason() == Reason::lowered, text);
  }
}

BOOST_AUTO_TEST_CASE(guarded_script_with_parallel_steps_keeps_only_its_cpus) {
  policy.cpu = {Mode::enforce, 0.125};
  policy.memory.unprotected.match_all = true;
  script = "srun --mem=30G -c4 a &";
  BOOST_TEST(get_lowered_options("-c4 --mem=32G") == "--mem=6001M");
  const Stamp stamp = decide_job("-c4 --mem=32G").stamp.value();
  const Job pending_job = parse_command("sbatch -c4 --mem=6001").components.front();
  const LendingEvidence no_evidence;
  BOOST_TEST(
      !decide_pending_job(pending_job, stamp, policy, catalog, &model, {.lending_evidence = &no_evidence}).new_memory);
}

BOOST_AUTO_TEST_CASE(unguarded_job_gets_hard_limit_prediction_of_at_least_heap_size) {
  policy.memory.guarded = {.partitions = {"capped"}};
  BOOST_TEST(get_memory_reason() == Reason::unprotected);
  policy.memory.unprotected.match_all = true;
  BOOST_TEST(get_lowered_options("--mem=36G") == "--mem=7000M");
  BOOST_TEST(get_lowered_options("-p capped -c4 --mem=36G") == "--mem=6001M");
  script = "java -Xmx29g -jar a.jar\n";
  BOOST_TEST(decide_job("--mem=36G").memory.recommended > gibibytes(31));
}

BOOST_AUTO_TEST_CASE(explicit_srun_cpus_need_no_exemption_if_cpus_are_lent) {
  policy.cpu.mode = Mode::enforce;
  for (const char* text : {"srun -c8 a", "srun -c8 --mem=4G a", "srun $SRUN_ARGS a", "srun --cpus-per-task 2 a",
                           "export SRUN_CPUS_PER_TASK=8\nsrun a"}) {
    script = text;
    const Decision decision = decide_job("-c8 --mem=32G");
    BOOST_TEST((decision.memory.is_lowered() && decision.cpus.is_lowered()), text);
  }
  for (const char* text : {"srun --cpus-per-gpu=4 a", "srun --tres-per-task=cpu:4 a"}) {
    script = text;
    BOOST_TEST(decide_job("-c8 --mem=32G").cpus.reason == Reason::pinned_steps, text);
  }
}

BOOST_AUTO_TEST_CASE(srun_cpu_count_variable_exempts_a_job_unless_cpus_are_lent) {
  const Job job{.request = {.memory = MemoryRequest{gibibytes(32)}}, .has_step_cpus_variable = true};
  BOOST_TEST(snugjob::decide_job(job, policy, {}, &model).memory.reason == Reason::lowered);
  policy.memory.guarded = {};
  BOOST_TEST(snugjob::decide_job(job, policy, {}, &model).memory.reason == Reason::not_understood);
}

BOOST_AUTO_TEST_CASE(cpus_of_parallel_steps_are_not_lowered) {
  policy.cpu.mode = Mode::enforce;
  for (const char* text : {"srun -c2 a &\nsrun -c2 b &\nwait", "run() {\n srun -c2 $1\n}\nrun a & run b & wait",
                           "srun -c2 a &> log &", "ls | xargs -P4 -n1 srun -c2 a", "parallel -j4 srun -c2 a ::: 1 2"}) {
    script = text;
    BOOST_TEST(decide_job("-c8 --mem=32G").cpus.reason == Reason::pinned_steps, text);
    BOOST_TEST(decide_job("-c8 --mem=32G").memory.is_lowered(), text);
  }
  for (const char* text : {"srun a && srun b", "srun a > log 2>&1", "srun a &> log", "srun a |& tee log",
                           "a & b & wait", "module load parallel\nsrun a"}) {
    script = text;
    BOOST_TEST(decide_job("-c8 --mem=32G").cpus.is_lowered(), text);
  }
}

BOOST_AUTO_TEST_CASE(unguarded_scripts_with_explicit_srun_resources_are_exempt) {
  policy.memory = {.unprotected = {.match_all = true}};
  for (const char* text : {"srun -n1 -c3 a &", "srun \\\n --mem=4G a", "srun --cpus-per-task 2 a", "srun -c $N a",
                           "srun $SRUN_ARGS a", "export SRUN_CPUS_PER_TASK=8\nsrun a"}) {
    script = text;
    BOOST_TEST(get_memory_reason() == Reason::pinned_steps, text);
  }
  for (const char* text : {"srun ./a\nb --mem=3", "srun -c $SLURM_CPUS_PER_TASK a", "srun bash -c 'echo'",
                           "srun --mem-bind=local a", "export SRUN_CPUS_PER_TASK=$SLURM_CPUS_PER_TASK\nsrun a"}) {
    script = text;
    BOOST_TEST(get_memory_reason() == Reason::lowered, text);
  }
}

BOOST_AUTO_TEST_CASE(srun_is_detected_at_any_script_offset) {
  policy.memory.guarded = {};
  for (std::size_t before = 0; before < 300; ++before) {
    for (const std::size_t after : {0, 7, 300}) {
      script = std::string(before, 's') + " srun -c3" + std::string(after, '\n');
      BOOST_TEST(get_memory_reason() == Reason::pinned_steps, script);
    }
  }
}

BOOST_AUTO_TEST_CASE(retries_pilots_and_opted_out_jobs_are_exempt) {
  BOOST_TEST(get_memory_reason("-J dask-worker --mem=32G") == Reason::pilot);
  BOOST_TEST(get_memory_reason("--export=ALL,SNUGJOB=off --mem=32G") == Reason::opted_out);
  BOOST_TEST(get_memory_reason("--mem=32G : --mem=1G") == Reason::heterogeneous);
  BOOST_TEST(snugjob::decide_job(parse_command("srun --mem=32G a").components.front(), policy, catalog, &model)
                 .memory.reason == Reason::interactive);
  script = "task --attempt 1";
  BOOST_TEST(get_memory_reason() == Reason::lowered);
  script = "task --attempt 2";
  BOOST_TEST(get_memory_reason() == Reason::retry);
  script = "#SNUGJOB off\n";
  BOOST_TEST(get_memory_reason() == Reason::opted_out);
}

BOOST_AUTO_TEST_CASE(snakemake_cpus_are_lowered_only_if_lent) {
  policy.cpu.mode = Mode::enforce;
  const std::string options = "-J 3f2b8c1e-0000-4000-8000-123456789abc --comment=rule_align -c8 --mem=32G";
  BOOST_TEST(decide_job(options).cpus.is_lowered());
  policy.memory.guarded = {};
  policy.memory.unprotected.match_all = true;
  BOOST_TEST(decide_job(options).cpus.reason == Reason::pinned_steps);
  BOOST_TEST(decide_job(options).memory.is_lowered());
}

BOOST_AUTO_TEST_CASE(observe_mode_changes_no_field) {
  policy.fit = policy.memory.mode = Mode::observe;
  const Decision decision = decide_job("-c8 --mem=32G");
  BOOST_TEST((decision.memory.recommended && decision.cpus.recommended));
  BOOST_TEST((!decision.new_memory && !decision.new_cpus_per_task && !decision.stamp));
  BOOST_TEST((decide_job("--mem=1T").rejection && !decide_job("--mem=1T").rejected));
}

BOOST_AUTO_TEST_CASE(unsatisfiable_request_is_rejected_despite_lower_prediction) {
  const Decision decision = decide_job("--mem=200000");
  BOOST_TEST((decision.rejected && !decision.new_memory));
}

BOOST_AUTO_TEST_CASE(floor_max_cut_and_min_gain_are_enforced) {
  policy.memory.floor = gibibytes(8);
  BOOST_TEST(get_lowered_options("--mem=32G") == "--mem=8G");
  policy.memory.max_cut_fraction = 0.5;
  BOOST_TEST(get_lowered_options("--mem=32G") == "--mem=16G");
  policy.memory.min_gain_fraction = 0.6;
  BOOST_TEST(get_memory_reason() == Reason::no_gain);
}

BOOST_AUTO_TEST_CASE(pending_job_is_resized_from_its_stamp) {
  model.prediction.reset();
  const Stamp stamp = decide_job("--mem=32G").stamp.value();
  BOOST_TEST(stamp.resizable);
  model.prediction = {.memory_if_lent = MiB{900}};
  const Job pending_job = parse_command("sbatch --mem=5G").components.front();
  const Decision decision = decide_pending_job(pending_job, stamp, policy, catalog, &model);
  BOOST_TEST(decision.memory.requested == gibibytes(32));
  BOOST_TEST(decision.new_memory.value().amount == MiB{900});
}

BOOST_AUTO_TEST_CASE(lowered_request_never_grows_and_still_fits) {
  int lowered_job_count = 0;
  for (std::uint64_t seed = 1; seed <= 600; ++seed) {
    const RandomCluster cluster = make_random_cluster(seed, 1);
    LoweringFixture fixture(cluster.format_slurm_conf());
    fixture.policy.memory.unprotected.match_all = true;
    fixture.policy.cpu = {Mode::enforce, 0.5};
    fixture.model.prediction->memory_if_lent = fixture.model.prediction->memory_if_hard =
        MiB{static_cast<std::int64_t>(seed) * 10};
    const std::string options = join(cluster.cases.front().jobs.front(), " ");
    const std::string flags = fixture.get_lowered_options(options);
    if (flags.empty()) continue;
    ++lowered_job_count;
    const Decision before = fixture.decide_job(options);
    const Decision after = fixture.decide_job(join({options, flags}, " "));
    BOOST_TEST(after.fit >= before.fit, options << " with " << flags);
    // --mincpus only makes explicit the CPUs that MaxMemPerCPU would have added.
    BOOST_TEST(after.cpus.requested <= std::max(before.cpus.requested, before.new_min_cpus_per_node), options);
    // With fewer CPUs, the per-CPU amount is rounded up, which adds at most 1 MiB per CPU.
    BOOST_TEST(after.memory.requested <= before.memory.requested.value_or(MiB{0}) + MiB{after.cpus.requested->value},
               options);
  }
  BOOST_TEST(lowered_job_count > 30);
}

BOOST_AUTO_TEST_SUITE_END()
