// snugjob explain: prints the decision, with its reasons, for a command line or a submitted job.
#include <format>
#include <print>

#include "base/strings.hpp"
#include "command.hpp"
#include "explain/job_lookup.hpp"
#include "explain/submission.hpp"
#include "formats/json.hpp"
#include "os/user.hpp"

namespace snugjob {
namespace {

class ExplainCommand : public Command {
 public:
  void declare_options(Options& options) override {
    options.add_option("JOBID", job_id_,
                       "Id of a submitted job; alternatively, give an sbatch or bsub command line after --");
    options.add_option("--slurm-conf", slurm_conf_, "Use only this slurm.conf, and do not query the controller");
    options.add_option("--user", user_, "Whose history to use; only administrators can read another user's");
    options.add_choice("--nodes", node_kind_, {"preemptible", "reserved"},
                       "Request this kind of node, as an Arvados container does");
    options.add_choice("--gpu-stack", gpu_.stack, {"cuda", "rocm"}, "Request GPUs of this stack");
    options.add_option("--gpu-memory", gpu_memory_, "Request GPUs with at least this much memory, such as 16GiB");
    options.add_option("--gpu-driver", gpu_.driver, "Request at least this driver version");
    options.add_option("--gpu-target", gpu_.targets, "Request this capability or hardware target; may be repeated");
    options.add_format_option(format_);
  }

  ExitCode run(const Invocation& invocation) override {
    const std::vector<std::string>& command_line = invocation.trailing_arguments;
    if (job_id_ && command_line.empty()) return explain_job(invocation.read_config());
    if (job_id_) throw InputError("give a job id or a command line after --, not both");
    const SubmissionExplanation explanation =
        explain_submission(make_query(command_line), invocation.read_config(), print_diagnostic);
    print_explanation(explanation);
    return is_rejected(explanation) ? exit_failure : exit_success;
  }

 private:
  [[nodiscard]] ExitCode explain_job(const Config& config) const {
    const auto [explanation, warnings] = look_up_job(job_id_.value_or(""), user_, config);
    for (const std::string& text : warnings) print_diagnostic(text);
    print_explanation(explanation);
    return explanation.never_starts ? exit_failure : exit_success;
  }

  [[nodiscard]] SubmissionQuery make_query(const std::vector<std::string>& command_line) const {
    SubmissionQuery query{.command_line = command_line, .user = user_, .slurm_conf = slurm_conf_, .gpu = gpu_};
    if (!node_kind_.empty()) query.preemptible = node_kind_ == "preemptible";
    if (!gpu_memory_) return query;
    const auto mebibytes = parse_mebibytes(*gpu_memory_, UnitBase::decimal);
    if (!mebibytes)
      throw InputError("--gpu-memory",
                       std::format("expected a size, such as 16GiB, got '{}'", sanitize_text(*gpu_memory_)));
    query.gpu_memory = round_up_mib(*mebibytes);
    return query;
  }

  void print_explanation(const auto& explanation) const {
    if (format_ != "json") return std::print("{}", to_text(explanation));
    Json::Value json = to_json(explanation);
    // Release 0.1.0 printed this key for jobs that have since become protected.
    if (!json.isMember("unprotected_because")) json["unprotected_because"] = "";
    std::print("{}", to_json_text(json));
  }

  std::optional<std::string> job_id_;
  std::optional<std::string> slurm_conf_;
  std::string user_ = get_current_user_name();
  std::string node_kind_;
  GpuTraits gpu_;
  std::optional<std::string> gpu_memory_;
  std::string format_;
};

const CommandRegistration<ExplainCommand> explain_registration(
    "explain", "Explain the decision for a job, or for the sbatch or bsub line after --");

}  // namespace
}  // namespace snugjob
