#include "formats/json.hpp"
#include "lsf/options_to_job.hpp"
#include "os/file.hpp"
#include "support/lsf_cluster.hpp"

using namespace snugjob;
using namespace snugjob::testing;

BOOST_AUTO_TEST_SUITE(lsf_options)

BOOST_AUTO_TEST_CASE(each_captured_parameter_file_matches_its_command_line) {
  const std::string path = get_source_path("tests/data/lsf/parameter-files.json");
  const JsonDocument captures(path, read_file(path));
  BOOST_TEST(captures.get_root().get_items().size() > 50U);
  for (const JsonNode& capture : captures.get_root().get_items()) {
    const std::string name = capture.at("name").get_string();
    std::vector<std::string> line = capture.at("line").get_strings();
    if (name == "parm/58-pack")
      line = split_shell_words("bsub -H -J p2 -M 20 sleep 1");         // the last line of the -pack file
    if (name == "parm/36-name-newline") std::erase(line.at(3), '\n');  // as bsub itself does
    const lsf::JobOptions from_command_line =
        lsf::read_command_line(line, [&] { return capture.at("stdin").get_string(); });
    const lsf::JobOptions from_parameter_file = lsf::parse_parameter_file(capture.at("parm").get_string());
    for (const lsf::OptionName& option : lsf::option_names) {
      BOOST_TEST_INFO(name << ' ' << option.variable);
      BOOST_TEST(trim(from_parameter_file.*option.field) == from_command_line.*option.field);
    }
  }
}

BOOST_AUTO_TEST_CASE(command_lines_are_not_parsed_as_assignments) {
  const auto options = lsf::parse_parameter_file(
      "LSB_SUB_COMMAND_LINE=\"echo \"a\"\nLSB_SUB_QUEUE=\"other\"\necho b\"\nLSB_SUB_NUM_PROCESSORS=4\n");
  BOOST_TEST(options.queues == "");
  BOOST_TEST(options.min_tasks == "4");
}

BOOST_AUTO_TEST_CASE(unquoted_values_repeated_requirements_and_crlf_are_parsed) {
  const auto options = lsf::parse_parameter_file(
      "\xef\xbb\xbfLSB_SUB_RES_REQ=\"span[hosts=1]\"\r\n\r\nLSB_SUB_RES_REQ=rusage[mem=5]\r\nLSB_SUB_EXLUSIVE=Y\r\n"
      "LSB_SUB5_CARDS=\"num=2\"",
      "LSB_SUB5_CARDS");
  BOOST_TEST(options.requirement == "span[hosts=1] rusage[mem=5]");
  BOOST_TEST(options.exclusive == "Y");
  BOOST_TEST(options.gpu == "num=2");
}

BOOST_AUTO_TEST_CASE(command_line_overrides_directives) {
  const auto options = parse_bsub_options(
      "bsub -q short", "#!/bin/sh\r\n#BSUB -q long -n 4 # cores\r\n# BSUB -R 'a' -R \"b\"\n##BSUB -x\nrun\n");
  BOOST_TEST(options.queues == "short");
  BOOST_TEST(options.max_tasks == "4");
  BOOST_TEST(options.requirement == "a b");
  BOOST_TEST(options.exclusive == "");
}

BOOST_AUTO_TEST_CASE(invalid_option_error_reports_the_option_and_line_number) {
  BOOST_TEST(capture_error_message([] { parse_bsub_options("bsub -n four ./a"); }) == "invalid value for -n: 'four'");
  BOOST_TEST(capture_error_message([] { parse_bsub_options("bsub -R"); }) == "-R needs a value");
  BOOST_TEST(capture_error_message([] { parse_bsub_options("bsub", "\n#!/bin/sh\n#BSUB --mem=4G\n"); }) ==
             "standard input:3: unknown option --mem=4G");
}

BOOST_AUTO_TEST_CASE(modify_file_has_min_slots_first_and_num_tasks_only_if_the_input_had_it) {
  auto before = lsf::parse_parameter_file("LSB_SUB_NUM_PROCESSORS=8\nLSB_SUB_MAX_NUM_PROCESSORS=8\n");
  auto after = before;
  after.min_tasks = after.max_tasks = "2";
  const std::string processors = "LSB_SUB_NUM_PROCESSORS=2\nLSB_SUB_MAX_NUM_PROCESSORS=2\n";
  BOOST_TEST(lsf::format_modify_file(before, after) == processors);
  after.has_num_tasks_variable = lsf::parse_parameter_file("LSB_SUB_NUM_TASKS=8\n").has_num_tasks_variable;
  BOOST_TEST(lsf::format_modify_file(before, after) == processors + "LSB_SUB_NUM_TASKS=2\nLSB_SUB_MAX_NUM_TASKS=2\n");
}

BOOST_AUTO_TEST_CASE(modify_file_is_not_produced_if_any_value_is_unrepresentable) {
  for (const std::string& text : {std::string("type==\"x\""), std::string("a\nb"), std::string(4200, 'x')}) {
    BOOST_TEST(!lsf::format_modify_file({}, {.requirement = text, .min_tasks = "2"}));
  }
}

BOOST_AUTO_TEST_CASE(identity_uses_the_job_name_or_else_the_program_name) {
  const auto get_job_name = [](const std::string& line) {
    return lsf::get_job_identity(parse_bsub_options(line, "set -e\nrun\n")).name;
  };
  BOOST_TEST(get_job_name("bsub -J 'sweep[1-20:2,31]%4' ./a") == "sweep");
  BOOST_TEST(get_job_name("bsub /opt/bin/align x") == "align");
  BOOST_TEST(get_job_name("bsub") == "");
  BOOST_TEST(get_job_name("bsub -J toil_job_17 '_toil_worker Align file:store'") == "toil_job_17_Align");
  BOOST_TEST(lsf::to_job(parse_bsub_options("bsub -J 'sweep[1-20:2,31]%4' ./a"), {}, Catalog()).array_size == 11);
}

BOOST_AUTO_TEST_CASE(script_with_cr_line_endings_is_an_error) {
  const auto parse_cr_script = [] { lsf::read_command_line({"bsub"}, [] { return "#!/bin/sh\r#BSUB -n 4\rrun\r"; }); };
  BOOST_TEST(contains_text(capture_error_message(parse_cr_script), "bare CR"));
}

BOOST_AUTO_TEST_SUITE_END()
