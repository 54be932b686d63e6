// Fuzzes the model's rows. A prediction must not read out of bounds or exceed the requested memory.

#include "core/predict/predictor.hpp"
#include "fuzzing.hpp"
#include "model/table.hpp"
#include "training/checkpoint.hpp"

using namespace snugjob;

namespace {

struct RawBytesPredictor : Predictor {
  explicit RawBytesPredictor(std::string_view bytes) : bytes(bytes) {}

  [[nodiscard]] bool read_bytes(const std::string& /*user*/, StatsKey key, std::span<char> buffer) const override {
    return key == user_stats_key || bytes.copy(buffer.data(), buffer.size()) > 0;
  }

  std::string_view bytes;
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const std::string_view bytes(data, size);
  const JobIdentity identity{"alice", "align", "", {.input_bytes = 1000}};
  const MiB requested_memory = gibibytes(16);
  const bool is_lent = size / 4 % 2 == 1;
  const PredictionQuery query{identity,
                              classify_job(identity, {}),
                              requested_memory,
                              Cpus{8},
                              1,
                              {static_cast<PredictorOptions::Kind>(size % 4)},
                              {},
                              is_lent ? LimitMode::lend : LimitMode::hard,
                              is_lent};
  const Prediction prediction = RawBytesPredictor(bytes).predict(query).value_or(Prediction{});
  fuzzing::check_invariant(prediction.memory_if_hard <= requested_memory &&
                           prediction.memory_if_lent <= requested_memory);

  const UidTable uid_table = parse_uid_table(bytes);
  fuzzing::check_invariant(parse_uid_table(format_uid_table(uid_table)) == uid_table);
  const TrainingCheckpoint checkpoint = parse_checkpoint(bytes);
  fuzzing::check_invariant(parse_checkpoint(serialize_checkpoint(checkpoint)).queued_classes ==
                           checkpoint.queued_classes);
  return 0;
}
