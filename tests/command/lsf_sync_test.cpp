// `sync` on a large LSF array.
#include <algorithm>

#include "support/fake_lsf.hpp"

using namespace snugjob;
using namespace snugjob::testing;

// Array 7 has 3000 lowered elements, and snugjob is switched off. Those in the file "raised" have their request back,
// and element 300 was changed by its owner. bjobs appends the index of each element that it prints to the file "read".
struct LoweredArrayFixture : FakeLsf {
  LoweredArrayFixture() {
    configure("", R"("enabled": false,)");
    start_cluster();
    import_class("sweep", 1, 2000, 100);
    write_file("raised", "");
    write_file("expand", R"(printf '%s\n' "$@" | tr -d ']' | cut -d[ -f2 | tr , '\n' |
                            awk -F- '{ for (i = $1; i <= $NF; ++i) print i }')");
    write_file("entry.awk", R"(BEGIN { while ((getline line < "raised") > 0) raised[line] }
      { mib = $1 in raised ? 2000 : $1 == 300 ? 700 : 160
        printf "Job <7[%d]>, Job Name <sweep[%d]>, User <u>, Status <PEND>, Queue <normal>, ", $1, $1
        printf "Job Description <snugjob:1,mem=2000/node,%scpus=1,resizable>\n", mib == 2000 ? "" : "given_mem=160,"
        printf "Sat Jan  9 13:47:15: Submitted from host <h>, Requested Resources <select[mem>%d] rusage[mem=%d]>;\n", mib, mib })");
    add_script("bin/bjobs", R"(case $4 in
      'jobid user') seq 3000 | sed 's/.*/7 u/';;
      jobid*) seq 3000 | sed 's/.*/7 PEND sweep[&]/';;
      *) shift 3; sh expand "${@:-7[1-3000]}" | tee -a read | awk -f entry.awk;;
      esac)");
    add_script("bin/bmod", R"(echo "$2 $5" >> calls; sh expand "$5" >> raised)");
  }
};

BOOST_FIXTURE_TEST_SUITE(lsf_sync, LoweredArrayFixture)

BOOST_AUTO_TEST_CASE(array_is_raised_by_ranges_and_an_element_edited_by_its_owner_is_kept) {
  run_sync();
  BOOST_TEST(read_file(get_path("calls")).starts_with("select[mem>2000] rusage[mem=2000] 7[1-299,301-50"));
  for (int cycle = 0; cycle < 6; ++cycle) run_sync();
  const std::vector<std::string> raised_indices = split_tokens(read_file(get_path("raised")));
  BOOST_TEST(raised_indices.size() == 2999U);
  BOOST_TEST(!std::ranges::contains(raised_indices, "300"));
}

BOOST_AUTO_TEST_CASE(cycle_reads_only_a_sample_of_a_large_array) {
  std::string all_indices;
  for (int index = 1; index <= 3000; ++index) all_indices += std::format("{}\n", index);
  write_file("raised", all_indices);
  run_sync();
  const std::size_t read_count = split_tokens(read_file(get_path("read"))).size();
  BOOST_TEST((read_count >= 30 && read_count <= 64), read_count);
}

BOOST_AUTO_TEST_CASE(array_is_sampled_and_raised_if_bjobs_crashes_on_a_custom_format) {
  std::filesystem::rename(get_path("bin/bjobs"), get_path("details"));
  add_script("bin/bjobs", R"(case $3 in
    -o) kill -KILL $$;;
    -UF) ./details "$@";;
    *) echo JOBID USER STAT QUEUE FROM_HOST EXEC_HOST JOB_NAME SUBMIT_TIME
       seq 3000 | sed 's/.*/7  u  PEND  normal  h      *eep[&] Jan  9 13:47/';;
    esac)");
  run_sync();
  BOOST_TEST(read_file(get_path("calls")).starts_with("select[mem>2000] rusage[mem=2000] 7[1-299,301-50"));
  BOOST_TEST(split_tokens(read_file(get_path("read"))).size() < 1000U);
}

BOOST_AUTO_TEST_CASE(failed_resize_is_reported_and_not_counted) {
  add_script("bin/bmod", R"(echo "$5: Bad job array index list." >&2; exit 255)");
  const ProcessResult result = run_sync();
  BOOST_TEST(contains_text(result.errors, "Bad job array index list"));
  BOOST_TEST(contains_text(result.output, " 0 raised"));
}

BOOST_AUTO_TEST_SUITE_END()
