#include <filesystem>

#include "lsf/templates.hpp"
#include "os/file.hpp"
#include "site/lsf_catalog.hpp"
#include "support/lsf_cluster.hpp"

using namespace snugjob;
using namespace snugjob::testing;

namespace {

const std::string lshosts_output = R"(HOST_NAME type model cpuf ncpus maxmem maxswp server RESOURCES
small1 X86_64 Xeon 60.0 16 62.5G 4G Yes (mg)
small2 X86_64 Xeon 60.0 16 62.5G 4G Yes (mg)
big1 X86_64 EPYC 80.0 64 1.9T - Yes (!bigmem amd)
desktop UNKNOWN UNKNOWN 1.0 - - - No ()
)";

const std::string bhosts_output = R"(HOST_NAME STATUS JL/U MAX NJOBS RUN SSUSP USUSP RSV
big1 closed_Full - 48 48 48 0 0 0
small1 ok - 32 0 0 0 0 0
small2 closed_Adm - 32 0 0 0 0 0
)";

struct HostListCluster : LsfCluster {
  explicit HostListCluster(const std::string& extra_json = "")
      : LsfCluster(megabytes_per_host + R"(, "lshosts": "lshosts.txt", "bhosts": "bhosts.txt")" + extra_json, "") {
    directory.write_file("lshosts.txt", lshosts_output);
    directory.write_file("bhosts.txt", bhosts_output);
  }
};

}  // namespace

BOOST_AUTO_TEST_SUITE(lsf_catalog)

BOOST_AUTO_TEST_CASE(identical_hosts_share_a_type_and_client_hosts_are_omitted) {
  const Catalog catalog = load_lsf_catalog(HostListCluster().get_config());
  BOOST_TEST_REQUIRE(catalog.types.size() == 2U);
  BOOST_TEST(catalog.types[0].name == "small1+1");
  BOOST_TEST(catalog.types[0].count == 2);
  BOOST_TEST(catalog.types[1].cpus == Cpus{48});
}

BOOST_AUTO_TEST_CASE(slots_come_from_bhosts_and_processors_from_lshosts) {
  const HostListCluster cluster;
  for (const char* flags :
       {"-n 112", "-n 32 -R 'span[hosts=1] mg'", "-R 'select[ncpus==64]'", "-R 'affinity[core(64)]'"}) {
    BOOST_TEST(!cluster.is_rejected(flags), flags);
  }
  for (const char* flags : {"-n 113", "-n 49 -R 'span[hosts=1]'", "-R 'select[mg && ncpus>16]'"})
    BOOST_TEST(cluster.is_rejected(flags), flags);
}

BOOST_AUTO_TEST_CASE(rounded_maxmem_fits_up_to_its_upper_bound_and_suggestions_stay_below_its_lower_bound) {
  const HostListCluster cluster;
  BOOST_TEST(!cluster.is_rejected("-R 'rusage[mem=1.99T]'"));
  BOOST_TEST(cluster.submit_job("-R 'rusage[mem=2200000]'").suggestions.at(0) == "-R 'rusage[mem=1887437]'");
}

BOOST_AUTO_TEST_CASE(host_model_and_resource_constraints_restrict_the_matching_types) {
  const HostListCluster cluster;
  for (const char* flags :
       {"-m 'small1+2 small2' -R 'rusage[mem=100G]'", "-m small1 -n 33", "-R 'hname==small2 && mem>100G'",
        "-R \"model=='Xeon' && bigmem\"", "-R 'type==SPARC'", "-R '!amd && mem>100G'"}) {
    BOOST_TEST(cluster.is_rejected(flags), flags);
  }
  for (const char* flags : {"-m 'small1 rack7' -R 'rusage[mem=100G]'", "-m 'small1 big1' -n 80",
                            "-R 'hname==elsewhere'", "-R 'type==any && model!=Xeon && bigmem'", "-R 'type==local'"}) {
    BOOST_TEST(!cluster.is_rejected(flags), flags);
  }
}

BOOST_AUTO_TEST_CASE(host_that_was_down_has_unbounded_size) {
  HostListCluster cluster;
  cluster.directory.write_file("lshosts.txt", lshosts_output + "down UNKNOWN UNKNOWN_AUTO_DETECT 1.0 - - - Yes ()\n");
  BOOST_TEST(!cluster.is_rejected("-n 999 -R 'span[hosts=1] type==SPARC rusage[mem=9T]'"));
}

BOOST_AUTO_TEST_CASE(configured_queue_has_only_its_types_and_an_unconfigured_queue_has_all) {
  const HostListCluster cluster(
      R"(, "queues": {"short": {"types": ["Xeon"], "default": true}, "huge": {"types": ["big1"]},
                                              "away": {"types": ["mg"], "remote": true}, "rack": {"types": ["mg", "rack7"]}})");
  const std::string large_memory_flags = " -R 'rusage[mem=100G]'";
  BOOST_TEST(cluster.submit_job(large_memory_flags).suggestions.at(0) == "-q huge");
  for (const char* queues : {"-q 'short huge'", "-q other", "-q away", "-q rack"})
    BOOST_TEST(!cluster.is_rejected(queues + large_memory_flags), queues);
  BOOST_TEST(cluster.is_rejected("-q other -R 'rusage[mem=9T]'"));
  BOOST_TEST(!cluster.decide_job(parse_bsub_options("bmod" + large_memory_flags + " 12")).decision.rejected);
}

BOOST_AUTO_TEST_CASE(volclava_listing_is_parsed_with_a_title_line_and_crlf) {
  LsfCluster cluster(R"("lshosts": "lshosts.txt")", "");
  cluster.directory.write_file(
      "lshosts.txt",
      "\xef\xbb\xbf" +
          join(split_tokens(read_file(get_source_path("tests/data/lsf/lshosts-w.txt")), "\n"), "\r\n\r\n"));
  const NodeType type = load_lsf_catalog(cluster.get_config()).types.at(0);
  BOOST_TEST(type.memory == MiB{24102});
  BOOST_TEST(type.features == std::vector<std::string>{"cs"});
  BOOST_TEST(type.cpus == Cpus{unbounded});
}

BOOST_AUTO_TEST_CASE(scratch_is_checked_only_if_the_listing_has_maxtmp) {
  HostListCluster cluster;
  BOOST_TEST(!cluster.is_rejected("-R 'rusage[tmp=9T]'"));
  cluster.directory.write_file(
      "lshosts.txt", "HOST_NAME type model cpuf ncpus maxmem maxtmp server RESOURCES\nbig1 X Y 1 4 8G 100G Yes ()");
  BOOST_TEST(cluster.is_rejected("-R 'rusage[tmp=9T]'"));
}

BOOST_AUTO_TEST_CASE(malformed_listing_error_reports_the_cause_and_line_number) {
  HostListCluster cluster;
  const auto get_load_error = [&](const std::string& text) {
    cluster.directory.write_file("lshosts.txt", text);
    return capture_error_message([&] { load_lsf_catalog(cluster.get_config()); });
  };
  BOOST_TEST(contains_text(get_load_error(lshosts_output + "cut X86_64 Xe"), "lshosts.txt:6: row has 3 fields"));
  BOOST_TEST(
      contains_text(get_load_error(lshosts_output + "x X86_64 Xeon 1 4 62,5G - Yes ()"), "lshosts.txt:6: maxmem"));
  BOOST_TEST(contains_text(get_load_error(bhosts_output), "no column server"));
  BOOST_TEST(contains_text(get_load_error(""), "no HOST_NAME header line"));
  BOOST_TEST(contains_text(get_load_error(join(split_tokens(lshosts_output, "\n"), "\r")), "bare CR"));
  BOOST_TEST(
      contains_text(get_load_error(lshosts_output + std::string(70000, 'x')), "lshosts.txt:6: line has 70000 bytes"));
}

BOOST_AUTO_TEST_CASE(templates_become_node_types_with_their_attributes) {
  LsfCluster cluster(megabytes_per_host + R"(, "templates": ["cloud.json"])", "");
  cluster.directory.write_file("cloud.json", R"({"templates": [
    {"templateId": "m", "maxNumber": 2, "attributes": {"ncpus": ["Numeric", "4"], "mem": ["Numeric", 31000.0],
      "zone": ["String", "east"], "spot": ["Boolean", 0], "ngpus": ["Numeric", "1"]}},
    {"templateId": "s", "maxNumber": "1", "attributes": {"ncpus": ["Numeric", 1], "mem": ["Numeric", "900"], "!spot": ["Boolean", "1"]}},
    {"templateId": "off", "maxNumber": 0, "attributes": {"ncpus": ["Numeric", "96"], "mem": ["Numeric", "900000"]}}]})");
  for (const char* flags : {"-n 9", "-R 'zone==east rusage[mem=31000]' -gpu -", "-R spot"})
    BOOST_TEST(!cluster.is_rejected(flags), flags);
  for (const char* flags : {"-n 10", "-R 'rusage[mem=31001]'", "-R 'spot && mem>1000'", "-R 'zone==west && mem>1000'",
                            "-R '!spot' -gpu num=2"}) {
    BOOST_TEST(cluster.is_rejected(flags), flags);
  }
}

BOOST_AUTO_TEST_CASE(openstack_keys_and_duplicate_keys_are_parsed_and_a_fleet_is_unbounded) {
  const auto parse_template_memory = [](const char* text) {
    return parse_lsf_templates("cloud.json", text).at(0).memory;
  };
  BOOST_TEST(
      parse_template_memory(
          R"({"Templates": [{"Name": "a", "Attributes": {"mem": ["Numeric", "1"], "mem": ["Numeric", "2"]}}]})") ==
      MiB{2});
  BOOST_TEST(parse_template_memory(
                 R"({"templates": [{"templateId": "a", "vmType": "s,m", "attributes": {"mem": ["Numeric", "2"]}}]})") ==
             MiB{unbounded});
}

BOOST_AUTO_TEST_CASE(cache_gives_the_same_result_and_is_ignored_if_stale_or_corrupt) {
  HostListCluster cluster;
  std::filesystem::create_directory(cluster.directory.get_path("state"));
  const std::string flags = "-n 60 -R 'span[hosts=1] model==EPYC && amd'";
  const std::string first_message = cluster.submit_job(flags).message;
  const std::string cache_path = cluster.directory.get_path("state/lsf-types.digest");
  const std::string version = get_file_version(cache_path);
  BOOST_TEST(cluster.submit_job(flags).message == first_message);
  BOOST_TEST((!version.empty() && get_file_version(cache_path) == version));

  std::string corrupt_cache = read_file(cache_path);
  cluster.directory.write_file("state/lsf-types.digest", corrupt_cache.replace(corrupt_cache.rfind("48"), 2, "98"));
  BOOST_TEST(cluster.is_rejected(flags));
  cluster.directory.write_file("bhosts.txt", "HOST_NAME STATUS MAX\nbig1 ok 64\n");
  BOOST_TEST(!cluster.is_rejected(flags));
}

BOOST_AUTO_TEST_SUITE_END()
