// The whole hook, with its threads, through the C entry points that slurmctld calls.
#include <cstdlib>
#include <filesystem>
#include <thread>

#include "compat/fixtures.hpp"
#include "core/annotations/stamp.hpp"
#include "os/file.hpp"
#include "slurm_stubs.hpp"
#include "support/checks.hpp"
#include "support/test_directory.hpp"

extern "C" {
int init();
int fini();
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 11, 0)
int job_submit(void* rpc, job_desc_msg_t* description, char** message);
int job_modify(void* rpc, job_desc_msg_t* changes, void* job, char** message);
#elif SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 2, 0)
int job_submit(job_desc_msg_t* description, uint32_t submit_uid, char** message);
int job_modify(job_desc_msg_t* changes, void* job, uint32_t submit_uid, char** message = nullptr);
#else
int job_submit(job_desc_msg_t* description, uint32_t submit_uid, char** message);
int job_modify(job_desc_msg_t* changes, void* job, uint32_t submit_uid);
#endif
}

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 11, 0)
int call_job_submit(job_desc_msg_t& description, char** message) { return job_submit(nullptr, &description, message); }
int call_job_modify(job_desc_msg_t& changes, uid_t uid) {
  changes.target_user.uid = uid;
  return job_modify(nullptr, &changes, nullptr, nullptr);
}
#else
int call_job_submit(job_desc_msg_t& description, char** message) { return job_submit(&description, 0, message); }
int call_job_modify(job_desc_msg_t& changes, uid_t uid) { return job_modify(&changes, nullptr, uid); }
#endif

using namespace snugjob;
using namespace snugjob::testing;

// n1 has 4000 MiB in slurm.conf and 8000 MiB in the stub controller. The model is that of release 0.1.0.
struct HookFixture : TestDirectory {
  HookFixture() {
    take_slurm_log();
    stub_controller.node_memory_mib = 8000;
    write_slurm_conf("snugjob");
    write_file("snugjob.json",
               R"({"state_dir": "state", "memory": {"guard": true}, "model": {"max_age_days": 36500}})");
    for (const char* name : {"state/model.sqlite", "state/model.secret"}) write_file(name, read_fixture(name));
    for (const char* name : {"state/metrics", "state/record/controller"})
      std::filesystem::create_directories(get_path(name));
    ::setenv("SNUGJOB_CONFIG", get_path("snugjob.json").c_str(), 1);
    ::setenv("SLURM_CONF", get_path("slurm.conf").c_str(), 1);
  }

  // fini() does not join the hook's threads, which use the stubs and this directory.
  ~HookFixture() {
    constexpr std::ptrdiff_t hook_thread_count = 3;
    const std::ptrdiff_t expected_count = std::max<std::ptrdiff_t>(count_threads() - hook_thread_count, 1);
    fini();
    stub_controller.is_busy = stub_controller.is_down = false;
    BOOST_TEST(wait_until([&] { return count_threads() <= expected_count; }));
  }

  static std::ptrdiff_t count_threads() {
    return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
  }

  static bool wait_until(const std::function<bool()>& condition) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
    for (; !condition(); std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
      if (std::chrono::steady_clock::now() > deadline) return false;
    }
    return true;
  }

  bool wait_for_log_text(std::string_view expected) {
    return wait_until([&] { return (log_text += take_slurm_log()).contains(expected); });
  }

  void write_slurm_conf(const std::string& plugins) {
    write_file("slurm.conf",
               "SelectTypeParameters=CR_CPU_Memory\nNodeName=n1 CPUs=8 RealMemory=4000\n"
               "PartitionName=main Nodes=n1 Default=YES\nJobSubmitPlugins=" +
                   plugins + "\n");
  }

  static bool is_accepted(std::uint64_t memory_mib) {
    JobDesc description;
    description.pn_min_memory = memory_mib;
    return call_job_submit(description, nullptr) == SLURM_SUCCESS;
  }

  static void start_with_live_state() {
    BOOST_REQUIRE(init() == SLURM_SUCCESS);
    BOOST_REQUIRE(wait_until([] { return is_accepted(8000) && !is_accepted(8001); }));
  }

  std::string log_text;
};

BOOST_FIXTURE_TEST_SUITE(entry_points, HookFixture)

BOOST_AUTO_TEST_CASE(job_with_history_is_lowered_and_stamped) {
  start_with_live_state();
  JobDesc description;
  JobDesc::set_text(description.name, "align");
  description.cpus_per_task = 4;
  description.pn_min_memory = 2000;
  description.set_environment({"HOME=/root"});
  BOOST_TEST(call_job_submit(description, nullptr) == SLURM_SUCCESS);
  BOOST_TEST(description.pn_min_memory < 2000U);
  BOOST_TEST(contains_text(plugin::to_std_string(description.admin_comment), "snugjob:1,mem=2000/node"));
  BOOST_TEST(description.format_environment() ==
             "HOME=/root SNUGJOB_STAMP=" + plugin::to_std_string(description.admin_comment) +
                 " SNUGJOB_ASKED_MEM_MIB=2000");
}

BOOST_AUTO_TEST_CASE(stamp_allows_a_requeue_only_if_the_owner_passed_the_option) {
  start_with_live_state();
  for (const std::uint16_t requeue : {std::uint16_t{NO_VAL16}, std::uint16_t{1}}) {
    JobDesc description;
    description.pn_min_memory = 2000;
    description.requeue = requeue;
    call_job_submit(description, nullptr);
    const Stamp stamp = find_stamp(plugin::to_std_string(description.admin_comment)).value();
    BOOST_TEST(stamp.owner_allows_requeue == (requeue == 1));
  }
}

BOOST_AUTO_TEST_CASE(rejection_is_appended_to_the_message_of_a_previous_plugin) {
  start_with_live_state();
  JobDesc description;
  description.pn_min_memory = 9000;
  const std::size_t initial_count = count_slurm_allocations();
  char* message = slurm_xstrdup("from lua");
  BOOST_TEST(call_job_submit(description, &message) == ESLURM_REQUESTED_NODE_CONFIG_UNAVAILABLE);
  BOOST_TEST(contains_text(message, "from lua\nsnugjob: this request can never start"));
  void* allocation = message;
  slurm_xfree(&allocation);
  BOOST_TEST(count_slurm_allocations() == initial_count);
  BOOST_TEST(wait_for_log_text("rejected a job of uid 0"));
}

BOOST_AUTO_TEST_CASE(update_is_checked_and_never_changed) {
  start_with_live_state();
  JobDesc changes;
  changes.pn_min_memory = 9000;
  BOOST_TEST(call_job_modify(changes, 7) == ESLURM_REQUESTED_NODE_CONFIG_UNAVAILABLE);
  BOOST_TEST(wait_for_log_text("rejected an update of uid 7"));
  changes.pn_min_memory = 2000;
  BOOST_TEST(call_job_modify(changes, 0) == SLURM_SUCCESS);
  BOOST_TEST((changes.pn_min_memory == 2000U && changes.admin_comment == nullptr));
}

BOOST_AUTO_TEST_CASE(slurm_conf_alone_rejects_no_job) {
  stub_controller.is_busy = true;
  init();
  BOOST_TEST(wait_until([&] {
    BOOST_REQUIRE(is_accepted(4001));
    return (log_text += take_slurm_log()).contains("would have rejected a job");
  }));
}

BOOST_AUTO_TEST_CASE(stale_catalog_rejects_no_job_until_it_is_refreshed) {
  start_with_live_state();
  stub_controller.is_busy = true;
  mark_partition_updated();
  BOOST_TEST(is_accepted(9000));
  BOOST_TEST(wait_for_log_text("would have rejected a job"));
  stub_controller.node_memory_mib = 9000;
  stub_controller.is_busy = false;
  BOOST_TEST(wait_until([] { return !is_accepted(9001) && is_accepted(9000); }));
}

BOOST_AUTO_TEST_CASE(no_job_is_lowered_between_a_partition_change_and_the_next_refresh) {
  start_with_live_state();
  const auto is_lowered = [] {
    JobDesc description;
    JobDesc::set_text(description.name, "align");
    description.cpus_per_task = 4;
    description.pn_min_memory = 2000;
    call_job_submit(description, nullptr);
    return description.pn_min_memory < 2000;
  };
  BOOST_TEST(is_lowered());
  stub_controller.is_busy = true;
  mark_partition_updated();
  BOOST_TEST(!is_lowered());
  stub_controller.is_busy = false;
  BOOST_TEST(wait_until(is_lowered));
}

BOOST_AUTO_TEST_CASE(failed_rpc_disables_rejection_until_the_controller_responds) {
  start_with_live_state();
  stub_controller.is_down = true;
  BOOST_TEST(wait_for_log_text("connection refused; no job is rejected until slurmctld responds"));
  BOOST_TEST(wait_until([] { return is_accepted(9000); }));
  stub_controller.is_down = false;
  BOOST_TEST(wait_for_log_text("the cluster state is OK again"));
  BOOST_TEST(wait_until([] { return !is_accepted(9000); }));
}

BOOST_AUTO_TEST_CASE(later_plugin_disables_rejection) {
  start_with_live_state();
  write_slurm_conf("snugjob,logging");
  mark_partition_updated();
  BOOST_TEST(wait_for_log_text("snugjob is not last in JobSubmitPlugins"));
  // A stale catalog also accepts the job, but gives the fit "never".
  const std::string spool_path = get_path("state/record/controller/inbox.jsonl");
  BOOST_TEST(wait_until([&] {
    return is_accepted(9000) && file_exists(spool_path) && read_file(spool_path).contains(R"("fit":"unknown")");
  }));
}

BOOST_AUTO_TEST_CASE(configuration_is_reloaded_only_if_it_is_valid) {
  start_with_live_state();
  write_file_atomically(get_path("snugjob.json"), "{");
  BOOST_TEST(wait_for_log_text("the last valid configuration stays in use"));
  BOOST_TEST(!is_accepted(9000));
  write_file_atomically(get_path("snugjob.json"), R"({"state_dir": "state", "enabled": false})");
  BOOST_TEST(wait_until([] { return is_accepted(9000); }));
}

BOOST_AUTO_TEST_CASE(metrics_file_has_each_released_name_type_and_label) {
  start_with_live_state();
  const EntrySet released = list_metric_series(read_fixture("hook.prom"));
  std::string missing_entries = "no metrics file";
  // The status of the metrics file itself first appears in its second version.
  wait_until([&] {
    for (const auto& file : std::filesystem::directory_iterator(get_path("state/metrics"))) {
      if (file.path().extension() != ".prom") continue;
      const std::string text =
          replace_matches(read_file(file.path()), R"(controller="[^"]*")", R"(controller="node1")");
      missing_entries = format_missing_entries(released, list_metric_series(text));
    }
    return missing_entries.empty();
  });
  BOOST_TEST(missing_entries == "");
}

BOOST_AUTO_TEST_SUITE_END()
