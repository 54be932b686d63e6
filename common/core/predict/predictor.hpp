// Predicts from stored statistics. The model readers and `replay` share this logic and differ only in storage.
#pragma once

#include <span>

#include "core/predict/prediction.hpp"
#include "core/predict/run_stats.hpp"

namespace snugjob {

// The statistics of a job's user and class, with the job's own request.
struct PredictionContext {
  UserStats user_stats;
  ClassStats class_stats;
  PredictionBasis basis = PredictionBasis::own_class;
  QueueCounts queued_in_class;
  JobTraits traits;  // this and the following members describe the job itself
  LogQuantized8 requested_cpus;
  MiB requested_memory;
  Engine engine = Engine::none;

  [[nodiscard]] bool has_same_request(const Run& run) const {
    return run.traits.requested_mib == traits.requested_mib && run.requested_cpus == requested_cpus;
  }
};

// Returns why the job is treated as a retry, or nullopt if it is not. A retry requests more than
// max_request_mib or repeats an OOM-killed task, and is never lowered.
std::optional<NoPredictionReason> get_retry_reason(const PredictionContext& context);

class Predictor : public Model {
 public:
  [[nodiscard]] std::optional<Prediction> predict(const PredictionQuery& query) const final;

  // The context for hard limits and the published predictors. Returns nullopt if the job has no history.
  [[nodiscard]] std::optional<PredictionContext> load_context(const PredictionQuery& query) const;

  // Returns false and leaves `stats` unchanged if nothing is stored under user and key.
  template <typename Stats>
  bool read_stats(const std::string& user, StatsKey key, Stats& stats) const {
    return read_bytes(user, key, {reinterpret_cast<char*>(&stats), sizeof stats});
  }

  // Copies at most buffer.size() bytes of the stored statistics. Returns false if there are none.
  [[nodiscard]] virtual bool read_bytes(const std::string& user, StatsKey key, std::span<char> buffer) const = 0;

 private:
  // Reads the most specific of `keys` that has enough runs into `context`, and describes the job there.
  void load_class_stats(const PredictionQuery& query, const std::vector<StatsKey>& keys,
                        PredictionContext& context) const;

  [[nodiscard]] Prediction predict_for_lending(const PredictionQuery& query) const;
};

}  // namespace snugjob
