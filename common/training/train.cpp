#include "training/train.hpp"

#include <map>

#include "accounting/job_sink.hpp"
#include "os/file.hpp"
#include "state/state_directory.hpp"
#include "training/publisher.hpp"

namespace snugjob {
namespace {

// The model is republished at this interval even if unchanged, so that its age shows whether the collector is running.
constexpr Seconds max_publish_interval = minutes(10);

struct TrainingCycle {
  const Config& config;
  const History& history;
  const std::optional<std::vector<UnfinishedJob>>& queue;
  Seconds now;
  ModelKey secret;

  [[nodiscard]] TrainingCheckpoint::Position make_initial_position() const {
    TrainingCheckpoint::Position position{.history_id = history.get_store_id(), .full_training_time = now.value};
    for (const ClassRule& rule : config.policy.classes) position.rules_hash = rule.compute_hash(position.rules_hash);
    return position;
  }

  [[nodiscard]] std::string_view get_retrain_reason(const TrainingCheckpoint::Position& previous) const {
    if (previous.history_id != make_initial_position().history_id || previous.last_row > history.get_last_row_id())
      return "the history database was replaced";
    if (previous.rules_hash != make_initial_position().rules_hash) return "the class rules have changed";
    return std::abs(now.value - previous.full_training_time) > days(7).value
               ? "the last full training was over a week ago"
               : "";
  }

  void update_queue_counts(const std::vector<UnfinishedJob>& jobs, StatsUpdater& updater,
                           TrainingCheckpoint& checkpoint) const {
    std::map<UserClass, QueueCounter> counters;
    for (const UserClass& user_class : checkpoint.queued_classes) counters[user_class];
    checkpoint.queued_classes.clear();
    for (const UnfinishedJob& job : jobs) {
      for (const StatsKey key : make_class_keys(classify_job(job.identity, config.policy.classes))) {
        QueueCounter& counter = counters[*checkpoint.queued_classes.emplace(job.identity.user, key).first];
        (job.start_time ? counter.running : counter.pending) += job.task_count;
        counter.start_time_sum += job.start_time.value_or(0) * static_cast<double>(job.task_count);
      }
    }
    for (const auto& [user_class, counter] : counters)
      updater.set_queue_counts(user_class.first, user_class.second, counter.get_counts(now.to_double()));
  }

  TrainingResult run(PreviousModel* previous) const {
    TrainingResult result;
    TrainingCheckpoint checkpoint =
        previous != nullptr ? previous->checkpoint : TrainingCheckpoint{make_initial_position()};
    StatsUpdater updater(previous);
    checkpoint.position.last_row = history.for_each_job(checkpoint.position.last_row, [&](const FinishedJob& job) {
      if (ends_in_future(job)) return;  // release 0.1.0 stored such jobs
      const JobClass job_class = classify_job(job.identity, config.policy.classes);
      updater.add_job(job, job_class);
      ++result.job_count;
      result.unclassified_count += job_class.name.empty() ? 1 : 0;
    });
    if (queue) update_queue_counts(*queue, updater, checkpoint);
    // Only a sync cycle (`queue` is set) may skip publishing. An import always publishes, which detects and repairs
    // corrupt rows.
    result.published = previous == nullptr || !queue || result.job_count > 0 || !updater.changed_stats().empty() ||
                       now.value - previous->table.header().creation_time >= max_publish_interval.value;
    if (result.published) publish_model(config, secret, updater, checkpoint, previous, now);
    return result;
  }
};

}  // namespace

TrainingResult train_model(const Config& config, const History& history,
                           const std::optional<std::vector<UnfinishedJob>>& queue, Seconds now) {
  const TrainingCycle cycle{config, history, queue, now, load_or_create_secret(config)};
  std::string retrain_reason;
  if (file_exists(StateDirectory(config.state_dir).get_model_path())) {
    try {
      PreviousModel previous(config.state_dir, cycle.secret);
      retrain_reason = cycle.get_retrain_reason(previous.checkpoint.position);
      if (retrain_reason.empty()) return cycle.run(&previous);
    } catch (const Error& error) {
      // Includes SystemError: a corrupt SQLite header can surface as SQLITE_READONLY when the copy is updated.
      // Retraining loses nothing, as the model is derived from the history and is replaced only on success.
      retrain_reason = error.what();
    }
  }
  TrainingResult result = cycle.run(nullptr);
  result.retrain_reason = retrain_reason;
  return result;
}

}  // namespace snugjob
