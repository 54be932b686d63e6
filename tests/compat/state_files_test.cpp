// suspensions.json, record/tallies.json, the LSF catalog caches, and the file of `plan --state`.
#include <sys/stat.h>

#include <format>

#include "base/strings.hpp"
#include "compat_site.hpp"
#include "support/checks.hpp"

using namespace snugjob;
using namespace snugjob::testing;

namespace {

// Counters by day end in the number of days since the epoch.
std::string set_counter_day(const std::string& counters, const std::string& day) {
  return replace_matches(counters, R"(misfits/rejected/\d+)", "misfits/rejected/" + day);
}

std::string get_cache_body(const std::string& text) { return text.substr(text.find('\n') + 1); }

// The header holds a hash of the inode, size and change time of each source file, so it cannot be a fixture.
std::string add_cache_header(const CompatSite& site, const std::string& body) {
  std::string versions;
  for (const char* name : {"templates.json", "lsf.json", "lshosts.txt"}) {
    struct stat status{};
    BOOST_TEST_REQUIRE(::stat(site.get_path(name).c_str(), &status) == 0);
    versions +=
        std::format("{} {} {}.{},", status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  }
  return std::format("snugjob LSF digest 1 {:016x}\n{}", hash_fnv1a(body, hash_fnv1a(versions)), body);
}

// "NAME:MIB " for each node type that fits a job with these bsub options.
std::string list_fitting_lsf_types(const CompatSite& site, const std::vector<std::string>& options) {
  std::vector<std::string> arguments{"--config", "lsf.json", "explain", "--", "bsub"};
  arguments.append_range(options);
  arguments.emplace_back("true");
  const Json::Value result = site.run_json_command(arguments);
  std::string text;
  for (const Json::Value& type : result["fitting_types"])
    text += std::format("{}:{} ", type["name"].asString(), type["memory_mib"].asInt());
  return text;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(state_files)

BOOST_FIXTURE_TEST_CASE(suspensions_and_counters_are_written_as_released, RebuiltSite) {
  const EntrySet message_paths{".suspensions.0.why", ".suspensions.1.why"};
  BOOST_TEST(
      format_missing_entries(list_json_values(parse_json_text(read_fixture("state/suspensions.json")), message_paths),
                             list_json_values(parse_json_text(read_site_file("state/suspensions.json")))) == "");

  // `sync` clamps the day of a rejection to the last 365 days.
  const std::string name = "state/record/tallies.json";
  const Json::Value released = parse_json_text(set_counter_day(read_fixture(name), "DAY"));
  const Json::Value current = parse_json_text(set_counter_day(read_site_file(name), "DAY"));
  BOOST_TEST(format_missing_entries(list_json_values(released, {".totals.history/identity"}),
                                    list_json_values(current)) == "");
}

BOOST_FIXTURE_TEST_CASE(released_suspensions_apply_to_their_partitions_only, ReleasedSite) {
  const auto is_suspended = [&](const std::string& partition) {
    const Json::Value result =
        run_json_command({"explain", "--", "sbatch", "-p", partition, "-J", "align", "--mem=2000", "--wrap=true"});
    return result["memory_mib"]["reason"] == "suspended";
  };
  BOOST_TEST(is_suspended("long"));
  BOOST_TEST(is_suspended("short"));
  BOOST_TEST(!is_suspended("main"));
}

BOOST_FIXTURE_TEST_CASE(the_report_reads_released_rejections_by_day, ReleasedSite) {
  // The day on which the fixture's jobs ended, which the report covers on any date.
  write_file("state/record/tallies.json", set_counter_day(read_fixture("state/record/tallies.json"), "19675"));
  BOOST_TEST(run_json_command({"report"})["rejected"].asInt() == 2);
}

BOOST_FIXTURE_TEST_CASE(catalog_caches_are_written_as_released, CompatSite) {
  std::filesystem::create_directory(get_path("state"));
  list_fitting_lsf_types(*this, {});
  for (const char* name : {"state/lsf-hosts.digest", "state/lsf-types.digest"})
    BOOST_TEST(read_site_file(name) == add_cache_header(*this, get_cache_body(read_fixture(name))));
}

BOOST_FIXTURE_TEST_CASE(released_catalog_caches_are_read, CompatSite) {
  write_file("lshosts.txt", "");  // the hosts can then come only from the caches
  for (const char* name : {"state/lsf-hosts.digest", "state/lsf-types.digest"})
    write_file(name, add_cache_header(*this, get_cache_body(read_fixture(name))));
  BOOST_TEST(list_fitting_lsf_types(*this, {}) == "burst:9000 node01+1:24102 node03:128000 ");
  BOOST_TEST(list_fitting_lsf_types(*this, {"-m", "node02"}) == "node02:24102 ");
}

BOOST_FIXTURE_TEST_CASE(the_state_of_plan_is_read_and_written_as_released, CompatSite) {
  const auto run_plan = [&] {
    run_json_command({"--config", "cloud.json", "plan", "--jobs", "plan.csv", "--state", "plan-state.json"});
    return parse_json_text(read_site_file("plan-state.json"));
  };
  BOOST_TEST(format_missing_entries(list_json_values(parse_json_text(read_fixture("plan-state.json"))),
                                    list_json_values(run_plan())) == "");

  copy_fixture("plan-state.json", "plan-state.json");
  // 0.9 * 3 required nodes + 0.1 * the stored estimate of 2.7.
  BOOST_TEST(run_plan()["types"]["m5.large"]["estimate"].asDouble() == 2.97, boost::test_tools::tolerance(1e-9));
}

BOOST_AUTO_TEST_SUITE_END()
