#include "explain/submission.hpp"

#include <unistd.h>

#include <format>

#include "core/decision/eligibility.hpp"
#include "core/fit/partition_fit.hpp"
#include "formats/input_stream.hpp"
#include "lsf/bsub_command.hpp"
#include "model/file_reader.hpp"
#include "os/file.hpp"
#include "os/user.hpp"
#include "scheduler/live_catalog.hpp"
#include "scheduler/slurm_client.hpp"
#include "site/catalog_loader.hpp"
#include "site/lsf_submission.hpp"
#include "slurm/sbatch/option_format.hpp"
#include "slurm/sbatch/sbatch_command.hpp"
#include "state/state_directory.hpp"
#include "state/suspensions.hpp"

namespace snugjob {
namespace {

using WarningSink = std::function<void(const std::string&)>;

std::vector<std::string> get_environment_entries() {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) entries.emplace_back(*entry);
  return entries;
}

// As on the submit path, a model error only disables the prediction.
Decision decide_with_published_model(const Job& job, const Config& config, const Catalog& catalog,
                                     const WarningSink& warn, DecisionOptions options = {}) {
  Policy policy = config.policy;
  policy.suspensions = load_suspensions(config.state_dir);
  try {
    if (!file_exists(StateDirectory(config.state_dir).get_model_path()))
      return decide_job(job, policy, catalog, nullptr, options);
    const FileModelReader model(config);
    return decide_job(job, policy, catalog, &model, options);
  } catch (const Error& error) {
    warn(error.what());
    return decide_job(job, policy, catalog, nullptr, options);
  }
}

// Leaves rejection_message and lowered_flags, which are scheduler-specific, for the caller to set.
ComponentExplanation make_explanation(const Job& job, Decision decision, const Catalog& catalog,
                                      const OptionFormatter& option_formatter) {
  Request request = job.request;
  request.partial = request.partial || job.is_update;
  ComponentExplanation explanation{.decision = std::move(decision),
                                   .request_summary = summarize_request(request, catalog)};
  const Decision& stored_decision = explanation.decision;
  if (stored_decision.fit == Fit::unknown) explanation.unknown_reasons = describe_unknown_fit(request, catalog);
  if (stored_decision.new_memory)
    request = apply_change(std::move(request), {RequestEdit::Field::memory, stored_decision.new_memory->amount.value,
                                                stored_decision.new_memory->per});
  if (stored_decision.new_cpus_per_task) request.cpus_per_task = stored_decision.new_cpus_per_task;
  for (const NodeType* type : find_fitting_types(request, catalog)) explanation.fitting_types.push_back(*type);
  for (const Suggestion& suggestion : stored_decision.rejection.value_or(Rejection{}).suggestions)
    explanation.suggestions.push_back(option_formatter(suggestion));
  std::erase(explanation.suggestions, "");
  return explanation;
}

Job apply_query_options(const SubmissionQuery& query, Job job) {
  job.identity.user = job.request.user = query.user;
  if (query.preemptible) job.request.preemptible = query.preemptible;
  GpuTraits& gpu = job.request.gpu;
  if (!query.gpu.stack.empty() || !query.gpu.driver.empty() || !query.gpu.targets.empty())
    gpu = {query.gpu.stack, gpu.memory, query.gpu.driver, query.gpu.targets};
  if (query.gpu_memory) gpu.memory = *query.gpu_memory;
  return job;
}

Catalog fetch_or_load_catalog(const SubmissionQuery& query, const Config& config, const WarningSink& warn) {
  constexpr auto context = slurm::FitContext::simulated_hook;
  if (query.slurm_conf) return load_slurm_conf_catalog(*query.slurm_conf, context);
  try {
    return fetch_slurm_catalog(config, context);
  } catch (const Error& error) {
    Catalog file_catalog = load_slurm_catalog(config, context);  // throws again if slurm.conf is invalid
    warn(std::format("{}; using slurm.conf only", error.what()));
    return file_catalog;
  }
}

// Without a controller the result is nullopt, and memory.guard is taken at its word.
std::optional<LendingEvidence> try_fetch_lending_evidence(const SubmissionQuery& query, const Config& config,
                                                          const WarningSink& warn) {
  const auto slurm_conf = find_active_slurm_conf(config);
  if (query.slurm_conf || !slurm_conf || config.policy.memory.guarded == JobFilter{}) return {};
  try {
    return fetch_slurm_lending_evidence(*slurm_conf, slurm::FitContext::simulated_hook);
  } catch (const Error& error) {
    warn(std::format("{}; assuming that the nodes in memory.guard can lend", error.what()));
    return {};
  }
}

std::vector<ComponentExplanation> explain_slurm(const SubmissionQuery& query, const Config& config,
                                                const WarningSink& warn) {
  const slurm::Submission submission = slurm::parse_submission(query.command_line, get_environment_entries(),
                                                               [](const std::string& path) { return read_file(path); });
  for (const std::string& text : submission.warnings) warn(text);
  const Catalog loaded_catalog =
      query.slurm_catalog == nullptr ? fetch_or_load_catalog(query, config, warn) : Catalog{};
  const Catalog& catalog = query.slurm_catalog == nullptr ? loaded_catalog : *query.slurm_catalog;
  if (catalog.types.empty()) warn("no nodes are known; set slurm_conf or instance_types in the configuration");
  const auto evidence = try_fetch_lending_evidence(query, config, warn);
  const DecisionOptions options{.lending_evidence = evidence ? &*evidence : nullptr};
  std::vector<ComponentExplanation> explanations;
  for (const Job& component : submission.components) {
    Job job = apply_query_options(query, component);
    if (job.account.empty() && !query.slurm_conf && has_account_filter(config.policy))
      job.account = fetch_default_slurm_account(query.user);
    if (!query.slurm_conf) job.request.groups = find_group_names(query.user);
    // A later component may inherit its account and QOS from the one before it, so its records are left unknown.
    if (!explanations.empty()) job.request.user.clear();
    const auto format_suggestion = [&](const Suggestion& suggestion) { return slurm::format_options(suggestion, job); };
    ComponentExplanation explanation = make_explanation(
        job, decide_with_published_model(job, config, catalog, warn, options), catalog, format_suggestion);
    const auto index = job.heterogeneous ? std::optional(std::ssize(explanations)) : std::nullopt;
    if (explanation.decision.rejection)
      explanation.rejection_message = slurm::format_rejection_message(*explanation.decision.rejection, job, index);
    explanation.lowered_flags = slurm::format_lowered_options(explanation.decision, job);
    explanations.push_back(std::move(explanation));
  }
  return explanations;
}

ComponentExplanation explain_lsf(const SubmissionQuery& query, const Config& config, const WarningSink& warn) {
  const auto read_script = [] {
    return ::isatty(STDIN_FILENO) != 0 ? "" : InputStream("-").read_remaining(lsf::max_parameter_file_bytes);
  };
  LsfSubmission submission(config, lsf::read_command_line(query.command_line, read_script), query.user);
  Decision decision = submission.make_decision([&](const Job& submitted_job, const Catalog& current_catalog) {
    return decide_with_published_model(apply_query_options(query, submitted_job), config, current_catalog, warn);
  });
  for (const std::string& warning : submission.warnings()) warn(warning);
  const Catalog& catalog = submission.catalog();
  if (catalog.types.empty()) warn("no hosts are known; set lsf.discover or instance_types in the configuration");
  const Job job = apply_query_options(query, submission.job());
  if (job.request.partially_parsed && !config.lsf.settings.unit_mib)
    warn("memory amounts without a unit need lsf.unit_for_limits");
  if (!job.rewritable && !config.lsf.settings.reserve_per) warn("lowering a job of several slots needs lsf.reserve");
  ComponentExplanation explanation =
      make_explanation(job, std::move(decision), catalog, submission.make_option_formatter());
  if (explanation.decision.rejection)
    explanation.rejection_message =
        format_rejection(*explanation.decision.rejection, submission.make_option_formatter());
  explanation.lowered_flags = submission.format_lowered_flags(explanation.decision);
  return explanation;
}

}  // namespace

SubmissionExplanation explain_submission(const SubmissionQuery& query, const Config& config, const WarningSink& warn) {
  const std::string path = query.command_line.empty() ? "" : query.command_line.front();
  const std::string program = path.substr(path.rfind('/') + 1);
  if (program == "bsub" || program == "bmod") return {.components = {explain_lsf(query, config, warn)}};
  if (program == "sbatch" || program == "srun" || program == "salloc")
    return {.components = explain_slurm(query, config, warn)};
  throw InputError(
      "give a job id, or an sbatch, srun, salloc, bsub or bmod line after --, as in: snugjob explain -- sbatch "
      "--mem=4G job.sh");
}

}  // namespace snugjob
