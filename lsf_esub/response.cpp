#include "response.hpp"

#include <format>

#include "base/error.hpp"
#include "decision_logging.hpp"
#include "lsf/rewrite.hpp"
#include "model/file_reader.hpp"
#include "os/user.hpp"
#include "site/lsf_submission.hpp"
#include "state/error_log.hpp"
#include "state/suspensions.hpp"

namespace snugjob::esub {
namespace {

// Opens the model file only for a job that could be lowered. A model error disables the prediction, not the fit check.
class LazyModel : public Model {
 public:
  explicit LazyModel(const Config& config) : config_(config) {}

  [[nodiscard]] std::optional<Prediction> predict(const PredictionQuery& query) const override {
    try {
      disable_page_preallocation();
      const FileModelReader file(config_);
      created_at_ = Seconds{file.header().creation_time};
      return file.predict(query);
    } catch (const Error& error) {
      log_esub_error(error.what());
      return {};
    }
  }

  [[nodiscard]] std::optional<Seconds> created_at() const { return created_at_; }

 private:
  const Config& config_;
  mutable std::optional<Seconds> created_at_;
};

// Unless `policy` can lower some job, the model and the user name are not needed.
bool is_lowering_enabled(const Policy& policy) {
  return policy.cpu.mode == Mode::enforce ||
         (policy.memory.mode == Mode::enforce &&
          (policy.memory.guarded != JobFilter{} || policy.memory.unprotected != JobFilter{}));
}

std::string format_original_request(const lsf::JobOptions& requested, const lsf::JobOptions& granted) {
  std::string lines;
  if (granted.requirement != requested.requirement)
    lines += std::format("{}RES_REQ=\"{}\"\n", original_request_prefix, requested.requirement);
  if (granted.min_tasks == requested.min_tasks) return lines;
  return lines + std::format("{}SLOTS=\"{}\"\n", original_request_prefix, requested.min_tasks);
}

}  // namespace

EsubResponse build_response(Config config, const lsf::JobOptions& options) {
  Policy policy = config.policy;
  const bool lowering_enabled = is_lowering_enabled(policy);
  if (lowering_enabled) policy.suspensions = load_suspensions(config.state_dir);
  LsfSubmission submission(config, std::move(config.instance_types), options,
                           lowering_enabled ? get_current_user_name() : "");
  const LazyModel model(config);
  const Decision decision = submission.make_decision([&](const Job& job, const Catalog& catalog) {
    return decide_job(job, policy, catalog, lowering_enabled ? &model : nullptr,
                      {.is_model_skipped = !lowering_enabled});
  });
  log_decision(config, submission.job(), decision, model.created_at());
  if (decision.rejected && decision.rejection)
    return {format_rejection(*decision.rejection, submission.make_option_formatter()) + "\n"};

  const lsf::JobOptions granted = lsf::apply_decision(options, config.lsf.settings, decision);
  const auto changes = lsf::format_modify_file(options, granted);
  if (!changes) throw InputError("the lowered options are too long for LSB_SUB_MODIFY_FILE");
  EsubResponse response{
      .changes = *changes, .environment = format_original_request(options, granted), .warnings = submission.warnings()};
  if (decision.new_cpus_per_task) {
    for (const std::string& name : policy.cpu.export_as)
      response.environment += std::format("{}=\"{}\"\n", name, granted.min_tasks);
  }
  return response;
}

}  // namespace snugjob::esub
