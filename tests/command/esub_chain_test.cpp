// The esub beside a site's own esubs.
#include "support/fake_lsf.hpp"

using namespace snugjob;
using namespace snugjob::testing;

struct SiteEsubFixture : FakeLsf {
  SiteEsubFixture() { import_class("align", 1, 16000, 900); }

  void add_site_esub(const std::string& name, std::string_view body) { add_script("etc/esub.snugjob.d/" + name, body); }

  static constexpr const char* lowered_job = "-J align -R 'rusage[mem=16000]'";
  static constexpr const char* oversized_job = "-R 'rusage[mem=9000000]'";
};

BOOST_FIXTURE_TEST_SUITE(esub_chain, SiteEsubFixture)

BOOST_AUTO_TEST_CASE(changes_of_site_esubs_are_kept_even_if_one_truncates_the_modify_file) {
  add_site_esub("10-first", R"(echo 'LSB_SUB_PROJECT_NAME="p"' > $LSB_SUB_MODIFY_FILE; exit 1)");
  add_site_esub("20-second",
                R"(echo 'LSB_SUB_RES_REQ="select[rhel8] rusage[mem=16000,lic_a=1]"' > $LSB_SUB_MODIFY_FILE)");
  const lsf::JobOptions changes = submit_job(lowered_job).changes;
  BOOST_TEST(changes.project == "p");
  BOOST_TEST(
      (changes.requirement.starts_with("select[rhel8] rusage[mem=") && changes.requirement.ends_with(",lic_a=1]")));
  BOOST_TEST(!changes.requirement.contains("16000"));
}

BOOST_AUTO_TEST_CASE(job_that_a_site_esub_makes_fit_is_accepted) {
  BOOST_TEST(is_rejected(oversized_job));
  add_site_esub("cap", R"(echo 'LSB_SUB_RES_REQ="rusage[mem=8000]"' >> $LSB_SUB_MODIFY_FILE)");
  BOOST_TEST(!is_rejected(oversized_job));
}

BOOST_AUTO_TEST_CASE(site_esub_rejects_even_if_snugjob_is_disabled_or_misconfigured) {
  add_site_esub("deny", "exit $LSB_SUB_ABORT_VALUE");
  for (const char* config : {R"({"enabled": false})", "{"}) {
    write_file("snugjob.json", config);
    BOOST_TEST(is_rejected("-J any"), config);
  }
}

BOOST_AUTO_TEST_CASE(site_esub_that_cannot_run_is_logged_and_skipped) {
  write_file("etc/esub.snugjob.d/not-executable", "");
  BOOST_TEST(submit_job(lowered_job).changes.requirement != "");
  BOOST_TEST(contains_text(read_file(get_path("log")), "not-executable: cannot run"));
  BOOST_TEST(contains_text(run_on_host({"check"}).output, "not every user can run"));
}

BOOST_AUTO_TEST_CASE(job_is_neither_rejected_nor_changed_if_lsf_runs_another_esub) {
  const auto is_passive = [&](const std::string& flags, const std::vector<std::string>& environment) {
    return submit_job(flags + lowered_job, environment).changes == lsf::JobOptions{} &&
           !submit_job(flags + oversized_job, environment).is_rejected;
  };
  BOOST_TEST(!is_passive("-a snugjob ", {}));
  BOOST_TEST(is_passive("-a 'site(x)' ", {}));
  BOOST_TEST(is_passive("", {"LSB_ESUB_METHOD=site snugjob"}));
  add_script("etc/esub", "");
  BOOST_TEST(is_passive("", {}));
  BOOST_TEST(contains_text(run_check(1), R"(mv "$LSF_SERVERDIR"/esub "$LSF_SERVERDIR"/esub.snugjob.d/10-esub)"));
  write_file("lsf.conf", "LSB_ESUB_METHOD=\"site snugjob\"\n");
  BOOST_TEST(is_passive("", {}));
}

BOOST_AUTO_TEST_SUITE_END()
