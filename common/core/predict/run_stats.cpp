#include "core/predict/run_stats.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/strings.hpp"

namespace snugjob {

template <typename Code, int Steps>
LogQuantized<Code, Steps> LogQuantized<Code, Steps>::quantize(std::optional<double> to_amount) {
  if (!to_amount) return {};
  const double code = 1 + std::ceil(Steps * std::log2(std::max(1.0, *to_amount)));
  return {static_cast<Code>(std::min<double>(code, std::numeric_limits<Code>::max()))};
}

template <typename Code, int Steps>
double LogQuantized<Code, Steps>::to_amount() const {
  return std::exp2(to_log2());
}

template <typename Code, int Steps>
const std::vector<float>& LogQuantized<Code, Steps>::get_amounts() {
  static const std::vector<float> amounts = [] {
    std::vector<float> table(std::numeric_limits<Code>::max() + 1);
    for (std::size_t code = 0; code < table.size(); ++code)
      table[code] = static_cast<float>(LogQuantized{static_cast<Code>(code)}.to_amount());
    return table;
  }();
  return amounts;
}

template struct LogQuantized<std::uint16_t, 1024>;
template struct LogQuantized<std::uint8_t, 12>;

JobTraits JobTraits::make(const JobClass& job_class, std::optional<MiB> requested_mib,
                          std::optional<std::int64_t> input_bytes) {
  return {.task_hash = static_cast<std::uint16_t>(job_class.task_hash ^ (job_class.task_hash >> 32)),
          .requested_mib = requested_mib ? LogQuantized16::quantize(requested_mib->to_double()) : LogQuantized16{},
          .input_bytes = LogQuantized16::quantize(input_bytes)};
}

std::int64_t ClassStats::count_successful_runs() const {
  const auto is_successful_with_peak = [](const Run& run) {
    return run.outcome == RunOutcome::succeeded && run.peak_mib.is_known();
  };
  return std::count_if(get_runs().begin(), get_runs().end(), is_successful_with_peak);
}

void DecayingMean::add(double value, double window) {
  weight = static_cast<float>(weight * (1 - 1 / window) + 1);
  mean += static_cast<float>((value - mean) / weight);
}

float DecayingMean::get_smoothed_mean(float prior, float prior_weight) const {
  return (mean * weight + prior * prior_weight) / (weight + prior_weight);
}

std::vector<StatsKey> make_class_keys(const JobClass& job_class) {
  if (job_class.name.empty()) return {};
  StatsKey key = hash_fnv1a(job_class.name, hash_fnv1a(to_string(job_class.engine)));
  if (job_class.attributes.empty()) return {key};
  std::vector<StatsKey> keys;
  for (const std::string& attribute : job_class.attributes) {
    key = hash_fnv1a(attribute, hash_fnv1a(",", key));
    keys.insert(keys.begin(), key);
  }
  return keys;
}

std::optional<StatsKey> make_workflow_key(const JobClass& job_class) {
  if (job_class.workflow.empty()) return {};
  return hash_fnv1a(job_class.workflow, hash_fnv1a("workflow") + static_cast<StatsKey>(job_class.engine));
}

}  // namespace snugjob
