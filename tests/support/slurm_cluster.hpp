// A test fixture that builds a catalog from slurm.conf text and makes decisions on sbatch command lines.
#pragma once

#include <map>
#include <string>

#include "core/decision/decision.hpp"
#include "slurm/sbatch/option_format.hpp"
#include "slurm/sbatch/sbatch_command.hpp"
#include "support/checks.hpp"

namespace snugjob::testing {

using FileContents = std::map<std::string, std::string>;

inline slurm::FileReader make_file_reader(FileContents files) {
  return [files = std::move(files)](const std::string& path) {
    if (!files.contains(path)) throw SystemError(path, "no such file");
    return files.at(path);
  };
}

// Returns the same prediction for every job.
struct FixedModel : Model {
  [[nodiscard]] std::optional<Prediction> predict(const PredictionQuery& /*query*/) const override {
    return prediction;
  }

  std::optional<Prediction> prediction;
};

struct SlurmFixture {
  explicit SlurmFixture(const std::string& conf, FileContents extra_files = {}) {
    extra_files["slurm.conf"] = "SelectTypeParameters=CR_CPU_Memory\n" + conf;
    catalog = slurm::build_catalog(slurm::read_slurm_conf("slurm.conf", make_file_reader(extra_files)));
  }

  // `line` is split at spaces. It may refer to job.sh, whose content is `script`.
  [[nodiscard]] slurm::Submission parse_command(const std::string& line) const {
    slurm::Submission submission =
        slurm::parse_submission(split_tokens(line), environment, make_file_reader({{"job.sh", script}}));
    parsed_scripts.push_back(submission.script);
    return submission;
  }

  [[nodiscard]] Decision decide_job(const std::string& options) const {
    slurm::Submission submission = parse_command("sbatch " + options + " job.sh");
    submission.components.front().identity.user = submission.components.front().request.user = "alice";
    return snugjob::decide_job(submission.components.front(), policy, catalog, &model);
  }

  [[nodiscard]] Fit check_fit(const std::string& options) const { return decide_job(options).fit; }

  [[nodiscard]] std::string get_rejection_message(const std::string& options) const {
    const auto rejection = decide_job(options).rejection;
    return rejection
               ? slurm::format_rejection_message(*rejection, parse_command("sbatch " + options).components.front(), {})
               : "(accepted)";
  }

  Catalog catalog;
  Policy policy;
  FixedModel model;
  std::string script = "#!/bin/sh\n";
  std::vector<std::string> environment;
  mutable std::vector<std::shared_ptr<const std::string>> parsed_scripts;  // a Job copied from a Submission views one
};

}  // namespace snugjob::testing
