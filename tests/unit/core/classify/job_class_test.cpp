// Tests the classification of jobs by name, comment, hints and site rules.
#include "core/classify/job_class.hpp"

#include "config/config.hpp"
#include "core/predict/run_stats.hpp"
#include "support/checks.hpp"

using namespace snugjob;
using namespace snugjob::testing;

BOOST_AUTO_TEST_SUITE(job_classes)

constexpr const char* run_id = "0b0e3f6a-5c1d-4e7b-9a52-7d1c2f3e4a5b";

JobClass classify_name(std::string name, std::string comment = "", Hints hints = {}, const ClassRules& rules = {}) {
  return classify_job({"alice", std::move(name), std::move(comment), std::move(hints)}, rules);
}

BOOST_AUTO_TEST_CASE(engine_is_detected_from_job_name) {
  const std::vector<std::tuple<std::string, Engine, std::string>> test_cases{
      {"nf-RNASEQ_STAR2_ALIGN_(sample_(7))", Engine::nextflow, "nf-RNASEQ_STAR2_ALIGN"},
      {"nf-MULTIQC", Engine::nextflow, "nf-MULTIQC"},
      {std::string("Snakemake_rule_bwa_mem:s=1___(") + run_id + ")", Engine::snakemake, "bwa_mem"},
      {"snakejob.bwa_mem.17.sh", Engine::snakemake, "bwa_mem"},
      {"snakejob_bwa_mem_17", Engine::snakemake, "bwa_mem"},
      {"cromwell_1a2b3c4d_sortBam", Engine::cromwell, "sortBam"},
      {"toil_job_12_MergeSort", Engine::toil, "MergeSort"},
      {"toil_job_12", Engine::toil, ""},
      {"toil_job_3_count.cwl.2._:5b01972b-4a04-458b-abcd-f5e1483021cf", Engine::toil, "count.cwl.#"},
      {"g4711_rna_star_bob_example_org", Engine::galaxy, "rna_star"},
      {"g4711_rna_star_bob.jones@example.org", Engine::galaxy, "rna_star"},
      {"g16_water_dimer_optimise", Engine::none, "g#_water_dimer_optimise"},
      {"dask-worker", Engine::pilot, ""},
      {"parsl.htex.block-0.1700000000.5", Engine::pilot, ""},
      {"ondemand/sys/dashboard/sys/jupyter", Engine::pilot, ""}};
  for (const auto& [name, engine, expected] : test_cases) {
    BOOST_TEST(classify_name(name).engine == engine, name);
    BOOST_TEST(classify_name(name).name == expected);
  }
}

BOOST_AUTO_TEST_CASE(generic_name_has_no_class) {
  for (const char* name : {"", "wrap", "bash", "/bin/sh", "STDIN", "python3", "12345", "9f86d081884c", run_id,
                           "zzzzz-dz642-0123456789abcde"}) {
    BOOST_TEST(classify_name(name).name.empty(), name);
  }
}

BOOST_AUTO_TEST_CASE(samples_and_serial_numbers_do_not_split_a_class) {
  BOOST_TEST(classify_name("qc_3Y113_clean.sh").name == classify_name("qc_SRR7001_clean.sh").name);
  BOOST_TEST(classify_name("train17").name == classify_name("train204").name);
  BOOST_TEST(classify_name("train17").task_hash != classify_name("train204").task_hash);
  BOOST_TEST(classify_name("run_sam2bam").name != classify_name("run_bam2fastq").name);
  BOOST_TEST(classify_name("模拟").name == "模拟");
}

BOOST_AUTO_TEST_CASE(snakemake_rule_is_parsed_from_comment_independently_of_run_id) {
  const std::string next_run_name = "nightly_77777777-5c1d-4e7b-9a52-7d1c2f3e4a5b";
  BOOST_TEST(classify_name(run_id, "rule_qc_wildcards_s1").name == "qc");
  BOOST_TEST(classify_name(next_run_name, "rule_qc").name == "qc");
  BOOST_TEST(classify_name(run_id, "rule_qc_wildcards_s1").task_hash ==
             classify_name(next_run_name, "rule_qc_wildcards_s1").task_hash);
  BOOST_TEST(classify_name(next_run_name).engine == Engine::snakemake);
  BOOST_TEST(classify_name(next_run_name).name.empty());
}

BOOST_AUTO_TEST_CASE(class_hint_overrides_first_matching_rule) {
  const Config config = parse_config("snugjob.json", R"json({"classes": [
      {"match": "^scratch-", "class": ""},
      {"match": "^(\\w+)-[a-z]+$", "class": "sim \\1"},
      {"field": "comment", "match": "step=(\\w+)", "class": "\\1"}]})json");
  const ClassRules& rules = config.policy.classes;
  BOOST_TEST(classify_name("ocean-atlantic", "", {}, rules).name == "sim ocean");
  BOOST_TEST(classify_name("scratch-pad", "", {}, rules).name.empty());
  BOOST_TEST(classify_name("wrap", "step=link", {}, rules).name == "link");
  BOOST_TEST(classify_name("ocean-atlantic", "", {.job_class = "mine"}, rules).name == "mine");
  BOOST_TEST(classify_name("nf-SORT_(1)", "", {.job_class = "mine"}, rules).engine == Engine::nextflow);
}

BOOST_AUTO_TEST_CASE(invalid_rule_is_rejected_with_line_number) {
  for (const std::string rule : {R"({"match": "(", "class": "x"})", R"({"match": "x", "class": "\\1"})"}) {
    BOOST_TEST(contains_text(
        capture_error_message([&] { parse_config("site.json", "{\"classes\": [\n" + rule + "]}"); }), "site.json:2"));
  }
}

BOOST_AUTO_TEST_CASE(fallback_keys_drop_attributes_from_the_end) {
  const auto make_keys = [](const char* attributes) {
    return make_class_keys(classify_name("wrap", "", {.attributes = attributes}));
  };
  BOOST_TEST(make_keys("zlib, 1.3 ,,gcc") == make_keys("zlib,1.3,gcc"));
  BOOST_TEST(make_keys("zlib,1.3,gcc").at(1) == make_keys("zlib,1.3").front());
  BOOST_TEST(make_keys("zlib,1.3,gcc").back() == make_keys("zlib").front());
  BOOST_TEST(make_keys("zlib,1.3,gcc").back() != make_keys("llvm,1.3,gcc").back());
}

BOOST_AUTO_TEST_SUITE_END()
