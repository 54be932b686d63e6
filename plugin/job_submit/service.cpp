#include "job_submit/service.hpp"

#include <csignal>
#include <format>
#include <thread>

#include "base/strings.hpp"
#include "core/annotations/guard_status.hpp"
#include "job_submit/cluster_watcher.hpp"
#include "job_submit/file_watcher.hpp"
#include "job_submit/job_desc.hpp"
#include "job_submit/snapshot_validation.hpp"
#include "job_submit/telemetry_writer.hpp"
#include "slurm/sbatch/option_format.hpp"

namespace snugjob::plugin {
namespace {

constexpr std::chrono::milliseconds poll_interval{100};
constexpr std::chrono::seconds startup_timeout{3};

// slurmctld handles signals in a dedicated thread, so no other thread may receive them.
void block_signals() {
  sigset_t all_signals;
  sigfillset(&all_signals);
  pthread_sigmask(SIG_BLOCK, &all_signals, nullptr);
}

std::string find_user_name(uid_t uid, const SharedState& state) {
  const auto found = state.settings->policy_user_names.find(uid);
  return found != state.settings->policy_user_names.end() ? found->second
                                                          : state.model.find_user_name(uid).value_or("");
}

// Names the job's user as the accounting database does. Slurm sets the default account only after the hook has run.
void set_accounting_identity(Job& job, uid_t uid, const Catalog& catalog) {
  const AccountingRecords* const records = catalog.site_policy ? catalog.site_policy->accounting.get() : nullptr;
  const std::string* const name = records != nullptr ? find_record(records->user_name_by_uid, uid) : nullptr;
  if (name == nullptr) return;
  job.request.user = *name;
  if (job.account.empty()) job.account = records->users.at(*name).default_account;
}

bool is_guard_withdrawal(const job_desc_msg_t& description) {
  return description.script == nullptr && description.name != nullptr && description.name == withdrawal_job_name &&
         get_owner_uid(description) == 0;
}

}  // namespace

template <typename Watcher>
void Service::start_watcher_thread() {
  std::thread([self = shared_from_this()] {
    block_signals();
    std::optional<Watcher> watcher;
    for (bool is_first = true; !self->stopping_; is_first = false) {
      self->log_queue().run_or_record_error(
          [&] { watcher ? watcher->poll() : static_cast<void>(watcher.emplace(self->state_)); });
      if (is_first) ++self->ready_watcher_count_;
      std::this_thread::sleep_for(poll_interval);
    }
  }).detach();
}

void Service::start() {
  start_watcher_thread<FileWatcher>();
  start_watcher_thread<ClusterWatcher>();
  const auto deadline = std::chrono::steady_clock::now() + startup_timeout;
  while (ready_watcher_count_ < 2 && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  start_watcher_thread<TelemetryWriter>();
}

template <typename Translate, typename Apply>
std::optional<std::string> Service::process_request(const job_desc_msg_t& description, uid_t uid,
                                                    const Translate& translate, const Apply& apply) {
  const auto start = std::chrono::steady_clock::now();
  const std::shared_lock lock(state_.mutex);
  if (!state_.settings || !state_.settings->is_enabled) return {};
  const Settings& settings = *state_.settings;
  const ClusterSnapshot& cluster = *state_.cluster;
  Job job = translate(description);
  job.identity.user = find_user_name(uid, state_);
  set_accounting_identity(job, uid, cluster.catalog);
  const auto model = state_.model.header();
  const LendingEvidence no_evidence;
  const auto decide_with_options = [&](DecisionOptions options) {
    options.lending_evidence = is_lending_evidence_current(state_) ? &cluster.lending_evidence : &no_evidence;
    return decide_job(job, settings.policy,
                      settings.configured_catalog ? *settings.configured_catalog : cluster.catalog,
                      model ? &state_.model : nullptr, options);
  };
  Decision decision = decide_with_options({});
  std::optional<std::string> message;
  if (decision.rejection) {
    if (!is_rejection_current(job, uid, state_)) decision = decide_with_options({.is_catalog_stale = true});
    message = report_unsatisfiable_request(job, description, uid, decision);
  }
  if (!message) apply(decision, settings.policy);

  DecisionEvent event = make_decision_event(std::move(job), std::move(decision), uid);
  if (model) event.model_created = Seconds{model->creation_time};
  event.config_version = settings.version;
  state_.decision_queue.push(std::move(event), std::chrono::steady_clock::now() - start);
  return message;
}

std::optional<std::string> Service::report_unsatisfiable_request(const Job& job, const job_desc_msg_t& description,
                                                                 uid_t uid, const Decision& decision) {
  log_queue().enqueue_info(std::format("{} {} of uid {}: requested {}; {}",
                                       decision.rejected ? "rejected" : "would have rejected",
                                       job.is_update ? "an update" : "a job", uid, decision.rejection->request_summary,
                                       join(decision.rejection->rejection_reasons, "; ")));
  if (!decision.rejected) return {};
  return slurm::format_rejection_message(*decision.rejection, job,
                                         job.heterogeneous ? decode_number(description.het_job_offset) : std::nullopt);
}

std::optional<std::string> Service::handle_submit(job_desc_msg_t& description) {
  if (is_guard_withdrawal(description)) {
    state_.guard_withdrawal_time = std::time(nullptr);
    log_queue().enqueue_info("a guard can no longer lend, so no job is protected until the nodes are polled again");
    return "snugjob: the guard's withdrawal is recorded";
  }
  return process_request(description, get_owner_uid(description), convert_submission,
                         [&](const Decision& decision, const Policy& policy) {
                           if (policy.has_job_defense_shield.value_or(state_.cluster->has_controller_epilog))
                             add_empty_job_statistics(description);
                           apply_to_job_desc(decision, policy.cpu, description);
                         });
}

std::optional<std::string> Service::handle_modify(const job_desc_msg_t& changes, uid_t submit_uid) {
  return process_request(changes, submit_uid, convert_update, [](const Decision&, const Policy&) {});
}

}  // namespace snugjob::plugin
