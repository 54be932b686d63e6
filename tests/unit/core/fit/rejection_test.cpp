// Which Slurm requests are rejected, and the rejection messages.
#include "core/fit/node_match.hpp"
#include "support/random_cluster.hpp"
#include "support/slurm_cluster.hpp"

using namespace snugjob;
using namespace snugjob::testing;

BOOST_AUTO_TEST_SUITE(rejection)

SlurmFixture make_single_partition_cluster(const std::string& nodes, const std::string& limits = "") {
  return SlurmFixture(nodes + "\nPartitionName=main Nodes=ALL Default=YES " + limits);
}

BOOST_AUTO_TEST_CASE(cpus_and_memory_that_fit_only_separately_yield_two_suggestions) {
  const SlurmFixture fixture =
      make_single_partition_cluster("NodeName=fat CPUs=8 RealMemory=655360\nNodeName=wide CPUs=32 RealMemory=262144");
  BOOST_TEST(fixture.get_rejection_message("-c16 --mem=300G") ==
             R"(snugjob: this request can never start on this cluster
  requested: 16 CPUs, 300 GiB (307200 MiB) of memory, on 1 node
  but:       in main, wide has 256 GiB (262144 MiB) of memory and would need 300 GiB (307200 MiB)
  but:       in main, fat has 8 CPUs and would need 16
  try:       --mem=256G
  or:        --cpus-per-task=8)");
  BOOST_TEST(fixture.check_fit("-c8 --mem=300G") == Fit::fits);
}

BOOST_AUTO_TEST_CASE(time_over_partition_limit_suggests_another_partition) {
  const SlurmFixture fixture(
      "NodeName=n RealMemory=9\nPartitionName=debug Nodes=n MaxTime=30\nPartitionName=long Nodes=n MaxTime=7-0\n"
      "PartitionName=staff Nodes=n AllowGroups=staff");
  BOOST_TEST(contains_text(fixture.get_rejection_message("-p debug -t 90"),
                           "try:       --partition=long\n  or:        --time=00:30:00"));
  BOOST_TEST(contains_text(fixture.get_rejection_message("-p debug -t 0"),
                           "the time limit is 00:30:00 (unlimited requested)"));
  BOOST_TEST(!fixture.get_rejection_message("-p debug -t 0").contains("staff"));
  BOOST_TEST(fixture.check_fit("-p debug,long -t 90") == Fit::fits);
  BOOST_TEST(fixture.check_fit("-p debug -t 90 --time-min=20") == Fit::fits);
}

BOOST_AUTO_TEST_CASE(tasks_over_node_cpu_count_suggest_another_partition_or_more_nodes) {
  const SlurmFixture fixture(
      "NodeName=o[1-2] CPUs=16\nNodeName=n CPUs=24\nPartitionName=old Nodes=o[1-2]\nPartitionName=new Nodes=n");
  BOOST_TEST(contains_text(fixture.get_rejection_message("-p old -N1 --ntasks-per-node=24"), "--partition=new"));
  BOOST_TEST(contains_text(fixture.get_rejection_message("-p old -N1 -n24"), "--nodes=2"));
  BOOST_TEST(fixture.check_fit("-p old,new -N1 --ntasks-per-node=24") == Fit::fits);
  BOOST_TEST(fixture.check_fit("-p old -n24") == Fit::fits);
}

BOOST_AUTO_TEST_CASE(contradictory_task_layout_is_rejected_only_on_slurm_22_05) {
  SlurmFixture fixture = make_single_partition_cluster("NodeName=n[1-3] CPUs=8 RealMemory=8000 Gres=gpu:2");
  for (const bool is_strict : {false, true}) {
    fixture.catalog.is_slurm_22_05 = is_strict;
    for (const char* options : {"-N1 -n3 --ntasks-per-node=2 --gres=gpu:1", "-N1 -n3 --ntasks-per-node=2 --exclusive",
                                "-n2 --ntasks-per-node=12", "-n1 --gpus=3"})
      BOOST_TEST((fixture.check_fit(options) == (is_strict ? Fit::never : Fit::unknown)), options);
    BOOST_TEST((fixture.check_fit("-N1 -n3 --ntasks-per-node=2 --gres=gpu:3") == Fit::never));
    for (const char* options :
         {"-N1 -n3 --ntasks-per-node=2 --cpus-per-gpu=3 --gpus=1",
          "-N1-2 -n3 --ntasks-per-node=2 --cpus-per-gpu=3 --gpus=1",
          "-N1-2 -n5 --ntasks-per-node=2 --gpus=3 --mincpus=6", "-n1 --gpus=2 --ntasks-per-gpu=2 --mem-per-gpu=5000"})
      BOOST_TEST((fixture.check_fit(options) == Fit::unknown), options);
  }
}

BOOST_AUTO_TEST_CASE(overcommitted_tasks_count_against_nodes_and_gpus_only_on_slurm_22_05) {
  SlurmFixture fixture = make_single_partition_cluster("NodeName=n[1-3] CPUs=8 RealMemory=8000 Gres=gpu:2");
  for (const bool is_22_05 : {false, true}) {
    fixture.catalog.is_slurm_22_05 = is_22_05;
    for (const std::string options :
         {"-N1 -n5 --ntasks-per-node=2", "-c5 --ntasks-per-node=2", "-N1 -n3 --gpus-per-task=1"})
      BOOST_TEST((fixture.check_fit("-O " + options) == (is_22_05 ? Fit::never : Fit::unknown)), options);
    BOOST_TEST((fixture.check_fit("-O -N1 -n40") == Fit::fits));
    BOOST_TEST((fixture.check_fit("-O -N1 -n2 --ntasks-per-node=1 --gpus-per-task=1") == Fit::unknown));
  }
}

BOOST_AUTO_TEST_CASE(gpu_options_that_slurm_may_refuse_on_suitable_nodes_are_not_called_a_fit) {
  const SlurmFixture fixture = make_single_partition_cluster(
      "NodeName=n[1-3] Sockets=2 CoresPerSocket=2 ThreadsPerCore=2 RealMemory=8000 Gres=gpu:2");
  for (const char* options :
       {"--gpus-per-node=2 --cpus-per-gpu=3 --ntasks-per-core=1", "-N1-2 --ntasks-per-node=1 --gpus=3",
        "-n1 --ntasks-per-node=2 --gpus-per-task=1", "--gpus=2 --ntasks-per-gpu=2"})
    BOOST_TEST((fixture.check_fit(options) == Fit::unknown), options);
  for (const char* options : {"--gpus-per-node=2 --cpus-per-gpu=3", "-N2 --ntasks-per-node=2 --gpus-per-task=1 -c4"})
    BOOST_TEST((fixture.check_fit(options) == Fit::fits), options);
}

BOOST_AUTO_TEST_CASE(max_mem_per_node_counts_only_the_tasks_that_the_job_itself_puts_on_a_node) {
  const SlurmFixture fixture =
      make_single_partition_cluster("NodeName=n[1-2] CPUs=8 RealMemory=64000", "MaxNodes=1 MaxMemPerNode=12000");
  BOOST_TEST((fixture.check_fit("-n8 --mem-per-cpu=7500") == Fit::fits));
  for (const std::string options : {"-N1 -n2", "--ntasks-per-node=2", "-c2", "--mincpus=2"})
    BOOST_TEST((fixture.check_fit(options + " --mem-per-cpu=7500") == Fit::never), options);
}

BOOST_AUTO_TEST_CASE(second_thread_is_unavailable_where_cpus_are_cores) {
  const std::string node = "NodeName=n Sockets=1 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=8000";
  BOOST_TEST((make_single_partition_cluster(node).check_fit("--threads-per-core=2") == Fit::fits));
  BOOST_TEST((make_single_partition_cluster(node + " CPUs=4").check_fit("--threads-per-core=2") == Fit::never));
}

BOOST_AUTO_TEST_CASE(suggestion_also_lowers_a_mincpus_that_cpus_per_task_hides) {
  const SlurmFixture fixture = make_single_partition_cluster("NodeName=n CPUs=8 RealMemory=8000");
  BOOST_TEST(contains_text(fixture.get_rejection_message("-c32 --mincpus=20"), "--cpus-per-task=8 --mincpus=8"));
}

BOOST_AUTO_TEST_CASE(fit_is_unknown_if_tasks_fit_only_by_pooling_cpus_across_nodes) {
  const SlurmFixture fixture = make_single_partition_cluster("NodeName=n[1-3] CPUs=16 RealMemory=8000");
  BOOST_TEST(fixture.check_fit("-n4 -c12 --mem=100") == Fit::unknown);
  BOOST_TEST(fixture.check_fit("-n4 -c12 --mem-per-cpu=100") == Fit::never);
  BOOST_TEST(contains_text(fixture.get_rejection_message("-n5 -c12 --mem=100"), "--ntasks=3"));
}

BOOST_AUTO_TEST_CASE(single_per_job_gpu_does_not_limit_job_to_one_node) {
  BOOST_TEST(make_single_partition_cluster("NodeName=n[1-2] CPUs=4 RealMemory=8000 Gres=gpu:2")
                 .check_fit("-n8 --gpus=1 --mem=100") != Fit::never);
}

BOOST_AUTO_TEST_CASE(request_for_nominal_memory_suggests_usable_memory) {
  const SlurmFixture fixture = make_single_partition_cluster("NodeName=n CPUs=32 RealMemory=15867");
  BOOST_TEST(contains_text(fixture.get_rejection_message("-c8 --mem=16G"),
                           "has 15867 MiB of memory and would need 16 GiB (16384 MiB)\n  try:       --mem=15867M"));
  BOOST_TEST(fixture.check_fit("--mem=15867") == Fit::fits);
  BOOST_TEST(contains_text(
      make_single_partition_cluster("NodeName=n RealMemory=15867 MemSpecLimit=512").get_rejection_message("--mem=16G"),
      "--mem=15355M"));
}

BOOST_AUTO_TEST_CASE(missing_real_memory_is_reported_as_configuration_error) {
  const std::string message = make_single_partition_cluster("NodeName=c[1-4] CPUs=8").get_rejection_message("--mem=2G");
  BOOST_TEST(contains_text(message, "NodeName lines do not set RealMemory"));
  BOOST_TEST(!message.contains("--mem"));
}

BOOST_AUTO_TEST_CASE(unscheduled_memory_is_not_multiplied_by_cpu_count) {
  const SlurmFixture fixture =
      make_single_partition_cluster("SelectTypeParameters=CR_CPU\nNodeName=n CPUs=8 RealMemory=58000");
  BOOST_TEST(fixture.check_fit("-c8 --mem-per-cpu=40000") == Fit::fits);
  BOOST_TEST(fixture.check_fit("--mem=60000") == Fit::never);
}

BOOST_AUTO_TEST_CASE(fitting_types_are_selected_by_usable_memory) {
  const SlurmFixture fixture =
      make_single_partition_cluster("NodeName=small RealMemory=2800\nNodeName=large RealMemory=7000");
  const auto types =
      find_fitting_types(fixture.parse_command("sbatch --mem=3300").components.front().request, fixture.catalog);
  BOOST_REQUIRE(types.size() == 1U);
  BOOST_TEST(types.front()->name == "large");
  BOOST_TEST(
      contains_text(make_single_partition_cluster("NodeName=small RealMemory=2800").get_rejection_message("--mem=3300"),
                    "has 2800 MiB"));
}

BOOST_AUTO_TEST_CASE(missing_feature_is_the_only_reported_mismatch) {
  const SlurmFixture fixture =
      make_single_partition_cluster("NodeName=sp[1-4] CPUs=4 RealMemory=15000 Features=spot State=DOWN");
  BOOST_TEST(contains_text(fixture.get_rejection_message("-C ondemand --mem=1G"),
                           "sp[1-4] does not match \"ondemand\"\n  try:       without --constraint"));
  BOOST_TEST(fixture.check_fit("-C spot|ondemand --mem=4G") == Fit::fits);
}

BOOST_AUTO_TEST_CASE(oversized_workflow_retry_gets_engine_cap_hint) {
  const SlurmFixture fixture = make_single_partition_cluster("NodeName=n RealMemory=512000");
  BOOST_TEST(fixture.check_fit("-J nf-ASSEMBLE_(s1) --mem=400G") == Fit::fits);
  BOOST_TEST(contains_text(fixture.get_rejection_message("-J nf-ASSEMBLE_(s1) --mem=600G"),
                           "process.resourceLimits is set\n  try:       --mem=500G"));
}

BOOST_AUTO_TEST_CASE(max_mem_per_cpu_adds_cpus_instead_of_refusing) {
  const SlurmFixture fixture =
      make_single_partition_cluster("NodeName=n CPUs=16 RealMemory=190000", "MaxMemPerCPU=10240");
  BOOST_TEST(fixture.check_fit("-c1 --mem-per-cpu=30G") == Fit::fits);
  BOOST_TEST(fixture.check_fit("--mincpus=20 --mem-per-cpu=30G") == Fit::fits);
  BOOST_TEST(contains_text(fixture.get_rejection_message("-c1 --mem=170G"), "has 16 CPUs and would need 17"));
}

BOOST_AUTO_TEST_CASE(cpus_added_for_memory_or_gpus_may_use_sibling_threads) {
  const SlurmFixture fixture = make_single_partition_cluster(
      "NodeName=n Sockets=1 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=16000 Gres=gpu:2", "MaxMemPerCPU=2000");
  BOOST_TEST(fixture.check_fit("--ntasks-per-node=2 --ntasks-per-core=1 --mem=12000") == Fit::fits);
  BOOST_TEST(fixture.check_fit("-N1 --ntasks-per-core=1 --gpus-per-task=1 --cpus-per-gpu=6 --mem=100") == Fit::unknown);
  BOOST_TEST(fixture.check_fit("--ntasks-per-node=6 --ntasks-per-core=1 --mem=1000") == Fit::never);
}

BOOST_AUTO_TEST_CASE(gpu_edge_cases_that_slurm_starts_are_not_rejected) {
  const SlurmFixture fixture = make_single_partition_cluster("NodeName=n[1-2] CPUs=4 RealMemory=16000 Gres=gpu:2",
                                                             "DefMemPerCPU=100 DefCpuPerGPU=3");
  BOOST_TEST(fixture.check_fit("--gpus-per-node=1 --exclusive") == Fit::fits);
  BOOST_TEST(fixture.check_fit("-N2 -n8 --ntasks-per-gpu=2") == Fit::unknown);
  BOOST_TEST(fixture.check_fit("-N2 -n3 --ntasks-per-node=1 --gpus-per-task=1") == Fit::unknown);
  BOOST_TEST(fixture.check_fit("--ntasks-per-node=1 -c1 --gpus=3") == Fit::unknown);
  BOOST_TEST(fixture.check_fit("-n1 --ntasks-per-node=5") == Fit::unknown);
  BOOST_TEST(fixture.check_fit("-N1 -n3 --ntasks-per-node=2 --exclusive") == Fit::unknown);  // 22.05 refuses it
  BOOST_TEST(fixture.check_fit("-N1 -c1 --gpus=3") == Fit::never);
  BOOST_TEST(fixture.check_fit("--gpus-per-node=2") == Fit::never);
}

BOOST_AUTO_TEST_CASE(memory_unit_or_form_mistake_is_detected) {
  const SlurmFixture fixture = make_single_partition_cluster("NodeName=n CPUs=16 RealMemory=64000");
  BOOST_TEST(contains_text(fixture.get_rejection_message("--mem=4000G"),
                           "is the unit wrong? 4000 MiB would fit\n  try:       --mem=4000M"));
  BOOST_TEST(contains_text(fixture.get_rejection_message("-c8 --mem-per-cpu=32G"),
                           "meant for the whole node?\n  try:       --mem=32G without --mem-per-cpu"));
  BOOST_TEST(!fixture.get_rejection_message("--mem=100G").contains("unit"));
}

BOOST_AUTO_TEST_CASE(combined_suggestion_is_made_if_no_single_edit_fits) {
  BOOST_TEST(contains_text(
      make_single_partition_cluster("NodeName=n CPUs=4 RealMemory=8000").get_rejection_message("-c8 --mem=9000"),
      "try:       --mem=8000M --cpus-per-task=4"));
}

BOOST_AUTO_TEST_CASE(gpu_suggestion_uses_the_original_option) {
  const SlurmFixture fixture = make_single_partition_cluster("NodeName=n RealMemory=8000 Gres=gpu:2,nic:1");
  BOOST_TEST(contains_text(fixture.get_rejection_message("--gres=gpu:3"), "try:       --gres=gpu:2"));
  BOOST_TEST(contains_text(fixture.get_rejection_message("--gpus-per-node=3"), "try:       --gpus-per-node=2"));
  BOOST_TEST(fixture.get_rejection_message("--gpus-per-node=2 --gres=nic:2").ends_with("try:       --gres=nic:1"));
}

BOOST_AUTO_TEST_CASE(suggestions_avoid_task_and_gpu_combinations_that_slurm_refuses) {
  const SlurmFixture fixture("NodeName=g CPUs=16 RealMemory=8000 Gres=gpu:2\nPartitionName=p Nodes=g Default=YES\n");
  BOOST_TEST(contains_text(fixture.get_rejection_message("-N1 -n1 --mincpus=8 --gpus-per-task=3"),
                           "try:       --gpus-per-task=2 --mincpus=1"));
  BOOST_TEST(contains_text(fixture.get_rejection_message("-n3 --ntasks-per-node=4 --gres=gpu:3"),
                           "try:       --gres=gpu:2 --ntasks-per-node=3"));
}

BOOST_AUTO_TEST_CASE(early_exit_bounds_exclude_no_suitable_type) {
  int suitable_count = 0;
  for (std::uint64_t seed = 1; seed <= 600; ++seed) {
    const RandomCluster cluster = make_random_cluster(seed, 1);
    const SlurmFixture fixture(cluster.format_slurm_conf(), {{"gres.conf", cluster.format_gres_conf()}});
    const std::string options = join(cluster.cases.front().jobs.front(), " ");
    const Request request = fixture.parse_command("sbatch " + options).components.front().request;
    for (const Partition& partition : fixture.catalog.partitions) {
      const EffectiveRequest effective = apply_partition_defaults(request, partition, {});
      for (const NodeType& type : fixture.catalog.types) {
        if (!is_suitable(type, effective)) continue;
        BOOST_TEST((type.memory >= get_min_node_memory(effective) && type.cpus >= effective.min_cpus_per_node),
                   options);
        ++suitable_count;
      }
    }
  }
  BOOST_TEST(suitable_count > 500);
}

BOOST_AUTO_TEST_CASE(update_is_checked_only_on_changed_fields) {
  const SlurmFixture fixture =
      make_single_partition_cluster("NodeName=n CPUs=4 RealMemory=64000", "MaxTime=5 DefMemPerCPU=64000");
  const auto decide_update = [&](Request request) {
    return decide_job({.request = std::move(request), .is_update = true}, {}, fixture.catalog, nullptr);
  };
  BOOST_TEST(!decide_update({.cpus_per_task = Cpus{4}, .time = hours(1)}).rejected);
  const Decision decision = decide_update({.memory = MemoryRequest{MiB{90000}}});
  BOOST_REQUIRE(decision.rejected);
  BOOST_TEST(contains_text(slurm::format_rejection_message(*decision.rejection, {.is_update = true}, {}),
                           "try:       MinMemoryNode=64000"));
}

// Appends each suggestion to the command line, as a user would, and parses the line again.
BOOST_AUTO_TEST_CASE(suggestions_fit_and_messages_match_no_workflow_engine_pattern) {
  int applied_count = 0;
  for (std::uint64_t seed = 1; seed <= 600; ++seed) {
    const RandomCluster cluster = make_random_cluster(seed, 1);
    const SlurmFixture fixture(cluster.format_slurm_conf(), {{"gres.conf", cluster.format_gres_conf()}});
    const std::string options = join(cluster.cases.front().jobs.front(), " ");
    const auto rejection = fixture.decide_job(options).rejection;
    if (!rejection) continue;
    const Job job = fixture.parse_command("sbatch " + options).components.front();
    for (const Suggestion& suggestion : rejection->suggestions) {
      Request request = job.request;
      for (const RequestEdit& edit : suggestion) request = apply_change(request, edit);
      BOOST_TEST(check_fit(request, fixture.catalog) == Fit::fits, options);
      const std::string flags = slurm::format_options(suggestion, job);
      if (flags.contains("without")) continue;
      BOOST_TEST(fixture.check_fit(join({options, flags}, " ")) == Fit::fits, options << " with " << flags);
      ++applied_count;
    }
    const std::string message = to_lowercase(fixture.get_rejection_message(options));
    for (const char* forbidden : {"submitted", "timed out", "temporar", "try again", "retry"})
      BOOST_TEST(!message.contains(forbidden), message);
    for (char digit = '0'; digit <= '9'; ++digit) BOOST_TEST(!message.contains(std::string("job ") + digit), message);
  }
  BOOST_TEST(applied_count > 200);
}

BOOST_AUTO_TEST_SUITE_END()
