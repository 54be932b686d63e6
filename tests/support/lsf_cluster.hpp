// Test fixture: an LSF configuration in a temporary directory that decides bsub command lines as `explain` does.
#pragma once

#include <wordexp.h>

#include <format>

#include "lsf/bsub_command.hpp"
#include "site/lsf_submission.hpp"
#include "support/checks.hpp"
#include "support/test_directory.hpp"

namespace snugjob::testing {

inline const std::string megabytes_per_host = R"("unit_for_limits": "MB", "reserve": "host")";
inline const std::string megabytes_per_task = R"("unit_for_limits": "MB", "reserve": "task")";
inline const std::string high_memory_and_high_cpu_types =
    R"({"name": "fat", "cpus": 8, "memory": "640GiB"}, {"name": "wide", "cpus": 32, "memory": "256GiB"})";

inline std::string make_lsf_config(const std::string& lsf_json, const std::string& types_json) {
  return std::format(R"({{"state_dir": "state", "lsf": {{{}}}, "instance_types": [{}],
                         "memory": {{"unprotected": "allow"}}, "cpu": {{"mode": "enforce"}}}})",
                     lsf_json, types_json);
}

inline std::vector<std::string> split_shell_words(const std::string& line) {
  wordexp_t expansion;
  BOOST_TEST_REQUIRE(::wordexp(line.c_str(), &expansion, WRDE_NOCMD) == 0, line);
  std::vector<std::string> arguments(expansion.we_wordv, expansion.we_wordv + expansion.we_wordc);
  ::wordfree(&expansion);
  return arguments;
}

inline lsf::JobOptions parse_bsub_options(const std::string& line, const std::string& script = "./work\n") {
  return lsf::read_command_line(split_shell_words(line), [&] { return script; });
}

// Predicts a quarter of the requested memory and two CPUs for every job.
class QuarterModel : public Model {
 public:
  [[nodiscard]] std::optional<Prediction> predict(const PredictionQuery& query) const override {
    return Prediction{.run_count = 30,
                      .memory_if_hard = MiB{query.requested_memory.value_or(MiB{0}).value / 4},
                      .mean_cpus = 1.5,
                      .max_run_time = minutes(1),
                      .peak_cpus = 2};
  }
};

struct SubmissionResult {
  Decision decision;
  std::string flags;    // the lowered bsub flags
  std::string message;  // the rejection message, if any
  std::vector<std::string> suggestions;
};

class LsfCluster {
 public:
  explicit LsfCluster(std::string lsf_json = megabytes_per_host,
                      std::string types_json = high_memory_and_high_cpu_types)
      : lsf_json_(std::move(lsf_json)), types_json_(std::move(types_json)) {}

  [[nodiscard]] Config get_config() const {
    return parse_config(directory.get_path("snugjob.json"), make_lsf_config(lsf_json_, types_json_));
  }

  [[nodiscard]] SubmissionResult decide_job(const lsf::JobOptions& options) const {
    const Config site_config = get_config();
    const LsfSubmission submission(site_config, options, "alice");
    const QuarterModel model;
    SubmissionResult result{snugjob::decide_job(submission.job(), site_config.policy, submission.catalog(), &model)};
    result.flags = submission.format_lowered_flags(result.decision);
    if (const auto& rejection = result.decision.rejection) {
      result.message = format_rejection(*rejection, submission.make_option_formatter());
      for (const Suggestion& suggestion : rejection->suggestions)
        result.suggestions.push_back(submission.make_option_formatter()(suggestion));
      std::erase(result.suggestions, "");
    }
    return result;
  }

  [[nodiscard]] SubmissionResult submit_job(const std::string& flags) const {
    return decide_job(parse_bsub_options("bsub " + flags + " ./a"));
  }
  [[nodiscard]] bool is_rejected(const std::string& flags) const { return submit_job(flags).decision.rejected; }
  [[nodiscard]] std::string get_lowered_flags(const std::string& flags) const { return submit_job(flags).flags; }

  TestDirectory directory;

 private:
  std::string lsf_json_;
  std::string types_json_;
};

}  // namespace snugjob::testing
