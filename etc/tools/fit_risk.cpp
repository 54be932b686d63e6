// Fits the weights of the risk network, and the usage prior, to histories in any format that `snugjob import` reads.
//
//   fit_risk SOURCE... > common/core/predict/risk_weights.inc
//   fit_risk --prior SOURCE... > common/core/predict/usage_prior.inc
//   fit_risk [--prior] --hold-out DIRECTORY SOURCE...
//
// A SOURCE is a file, or a comma-separated list of files from one origin. The last form replays each source with values
// fitted only to the others, and writes the decisions to DIRECTORY/NAME.csv: with --prior those for lending, which uses
// only the prior, and otherwise those for hard limits, which use only the network.

#include <algorithm>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <format>
#include <map>
#include <numeric>
#include <print>
#include <random>
#include <ranges>
#include <set>

#include "base/strings.hpp"
#include "core/predict/memory_estimator.hpp"
#include "core/predict/risk_network.hpp"
#include "core/predict/usage_estimator.hpp"
#include "os/file.hpp"
#include "replay/summary.hpp"

namespace snugjob {
namespace {

struct Example {
  Features features;
  float required_log2 = 0;  // log2(MiB)
};

struct ExamplePool {
  std::vector<Example> examples;
  double weight = 0;  // fourth root of the job count, so that no large trace dominates
};

struct Trace {
  std::size_t source_index;
  std::string name;
  JobList jobs;
  std::vector<ExamplePool> pools;
  std::optional<double> cold_peak_fraction;  // as in UsagePrior; unset if the trace does not record it
  std::optional<double> cold_cpu_fraction;
};

// Replays jobs, and collects the features of each sampled job's last query before its start.
ExamplePool collect_examples(const JobList& jobs) {
  const std::size_t stride = 1 + jobs.size() / 20'000;
  std::map<std::size_t, Example> latest_examples;
  ReplaySettings settings{make_replay_policy({}, LimitMode::lend)};
  settings.on_query = [&](std::size_t index, const Predictor& predictor, const PredictionQuery& query) {
    const auto required_memory = get_required_memory(jobs[index]);
    if (index % stride != 0 || !required_memory) return;
    const auto context = predictor.load_context(query);
    if (!context || get_retry_reason(*context) || get_no_prediction_reason(*context)) return;
    if (const auto features = extract_features(*context))
      latest_examples[index] = {*features, static_cast<float>(std::log2(required_memory->to_double()))};
  };
  replay_jobs(jobs, settings);
  ExamplePool pool{.weight = std::pow(latest_examples.size() * stride, 0.25)};
  for (const auto& [index, example] : latest_examples) pool.examples.push_back(example);
  return pool;
}

// Data augmentation: public traces have few cold starts, where most prediction errors occur. Splits jobs into short
// histories, of which some have no input sizes and some have no repeated task.
JobList split_into_short_histories(const JobList& jobs) {
  std::set<std::string> classes;
  for (const FinishedJob& job : jobs) classes.insert(classify_job(job.identity, {}).name);
  const std::size_t length = std::min(1 + jobs.size() / 4, 30 * classes.size());
  const std::size_t stride = 1 + jobs.size() / 40'000;
  JobList segments;
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    if (index / length % stride != 0) continue;
    const std::size_t segment_index = index / length / stride;
    JobIdentity& identity = segments.emplace_back(jobs[index]).identity;
    identity.user += std::format("/{}", segment_index);
    if (segment_index % 2 == 1) identity.hints.input_bytes.reset();
    if (segment_index % 3 == 1) identity.name += std::format("_({})", index);
  }
  return segments;
}

float compute_dot_product(const CandidateArray& a, const CandidateArray& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0F);
}
float compute_sum(const CandidateArray& values) { return std::accumulate(values.begin(), values.end(), 0.0F); }

// Adds the gradient of the log loss, summed over the candidate sizes.
void add_gradient(const RiskNetwork& network, const Example& example, RiskNetwork& gradient) {
  const Features& features = example.features;
  Activations activations;
  CandidateArray errors = predict_exceedance_probabilities(network, features, activations);
  for (std::size_t candidate = 0; candidate < candidate_count; ++candidate)
    errors[candidate] -= example.required_log2 > features.sizes_log2[candidate] ? 1.0F : 0.0F;
  gradient.bias += compute_sum(errors);
  for (std::size_t index = 0; index < RiskNetwork::unit_count; ++index) {
    RiskNetwork::HiddenUnit& unit = gradient.units[index];
    unit.output_weight += compute_dot_product(errors, activations[index]);
    CandidateArray hidden_errors;
    for (std::size_t candidate = 0; candidate < candidate_count; ++candidate) {
      hidden_errors[candidate] =
          activations[index][candidate] > 0 ? errors[candidate] * network.units[index].output_weight : 0;
    }
    const float total = compute_sum(hidden_errors);
    if (total == 0) continue;
    unit.bias += total;
    for (std::size_t input = 0; input < Features::job_feature_count; ++input)
      unit.job_weights[input] += total * features.job_features[input];
    for (std::size_t input = 0; input < Features::candidate_feature_count; ++input)
      unit.candidate_weights[input] += compute_dot_product(hidden_errors, features.candidate_features[input]);
  }
}

using Weights = std::array<float, sizeof(RiskNetwork) / sizeof(float)>;

// Adam with weight decay. The learning rate has a 50-step warm-up and decays linearly to zero.
RiskNetwork fit_network(const std::vector<const ExamplePool*>& pools) {
  constexpr int step_count = 3000;
  constexpr int batch_size = 64;
  constexpr float weight_decay = 3e-4F;
  std::mt19937 random(1);
  std::vector<double> pool_weights(pools.size());
  std::ranges::transform(pools, pool_weights.begin(), [](const ExamplePool* pool) { return pool->weight; });
  if (std::accumulate(pool_weights.begin(), pool_weights.end(), 0.0) == 0)
    throw InputError("the sources contain no usable training examples");
  std::discrete_distribution<std::size_t> pool_distribution(pool_weights.begin(), pool_weights.end());

  Weights weights;
  for (float& weight : weights) weight = std::normal_distribution<float>(0, 0.15F)(random);
  weights.back() = -3;  // the output bias: most candidate sizes are not exceeded
  Weights momentum{};
  Weights second_moment{};
  for (int step = 1; step <= step_count; ++step) {
    const auto network = std::bit_cast<RiskNetwork>(weights);
    RiskNetwork gradient{};
    for (int sample_index = 0; sample_index < batch_size; ++sample_index) {
      const std::vector<Example>& examples = pools[pool_distribution(random)]->examples;
      add_gradient(network, examples[random() % examples.size()], gradient);
    }
    const auto gradients = std::bit_cast<Weights>(gradient);
    const double learning_rate = 0.02 * (1 - step / (step_count + 1.0)) * std::min(1.0, step / 50.0);
    const double bias_correction = 1 - std::pow(0.99, step);
    for (std::size_t index = 0; index < weights.size(); ++index) {
      const float weight_gradient = gradients[index] / (batch_size * candidate_count) +
                                    (index + 1 < weights.size() ? weight_decay * weights[index] : 0);
      momentum[index] = 0.9F * momentum[index] + 0.1F * weight_gradient;
      second_moment[index] = 0.99F * second_moment[index] + 0.01F * weight_gradient * weight_gradient;
      weights[index] -= static_cast<float>(learning_rate * momentum[index] /
                                           (std::sqrt(second_moment[index] / bias_correction) + 1e-7));
    }
  }
  return std::bit_cast<RiskNetwork>(weights);
}

RiskNetwork fit_excluding_source(const std::vector<Trace>& traces, std::optional<std::size_t> source_index) {
  std::vector<const ExamplePool*> pools;
  for (const Trace& trace : traces) {
    if (trace.source_index == source_index) continue;
    for (const ExamplePool& pool : trace.pools) pools.push_back(&pool);
  }
  return fit_network(pools);
}

// Returns usage / request over the first jobs of each class, both weighted by run time, or nullopt if it is unknown.
// get_amounts returns a job's usage and request.
template <typename GetAmounts>
std::optional<double> compute_cold_usage_fraction(const JobList& jobs, const GetAmounts& get_amounts) {
  constexpr int cold_job_count = 3;
  std::map<std::pair<std::string, std::string>, int> job_counts;
  double used = 0;
  double requested = 0;
  for (const FinishedJob& job : jobs) {
    if (++job_counts[{job.identity.user, classify_job(job.identity, {}).name}] > cold_job_count) continue;
    const auto [job_used, job_requested] = get_amounts(job);
    used += std::clamp(job_used, 0.0, job_requested) * (job.end_time - job.start_time);
    requested += job_requested * (job.end_time - job.start_time);
  }
  return requested > 0 ? std::optional(used / requested) : std::nullopt;
}

std::pair<double, double> get_memory_amounts(const FinishedJob& job) {
  const auto peak = get_required_memory(job);
  if (!peak || !job.requested_memory) return {};
  return {peak->to_double(), job.requested_memory->to_double()};
}

std::pair<double, double> get_extra_cpu_amounts(const FinishedJob& job) {
  if (!job.mean_cpus || !job.requested_cpus || *job.requested_cpus <= Cpus{1}) return {};
  return {*job.mean_cpus - 1, job.requested_cpus->to_double() - 1};
}

// The mean of `member` over the traces that have it.
float average_traces(const std::vector<Trace>& traces, std::optional<std::size_t> excluded_source_index,
                     std::optional<double> Trace::* member) {
  std::vector<double> values;
  for (const Trace& trace : traces) {
    if (const auto& value = trace.*member; value && trace.source_index != excluded_source_index)
      values.push_back(*value);
  }
  if (values.empty()) throw InputError("the sources do not record both memory and CPU usage");
  return static_cast<float>(std::reduce(values.begin(), values.end()) / static_cast<double>(values.size()));
}

UsagePrior fit_prior(const std::vector<Trace>& traces, std::optional<std::size_t> excluded_source_index) {
  return {average_traces(traces, excluded_source_index, &Trace::cold_peak_fraction),
          average_traces(traces, excluded_source_index, &Trace::cold_cpu_fraction)};
}

void print_prior_initializer(const UsagePrior& prior) {
  std::println("// Written by etc/tools/fit_risk --prior; docs/benchmarks/prediction.md credits the traces.");
  std::println("{:.3f}F, {:.3f}F", prior.peak_fraction, prior.cpu_fraction);
}

void print_network_initializer(const RiskNetwork& network) {
  const auto format_weights = [](std::span<const float> weights) {
    const auto format_weight = [](float weight) { return std::format("{:.3f}F", weight); };
    return join(weights | std::views::transform(format_weight) | std::ranges::to<std::vector>(), ", ");
  };
  std::println("// Written by etc/tools/fit_risk; docs/benchmarks/prediction.md credits the traces.\n{{{{");
  for (const RiskNetwork::HiddenUnit& unit : network.units) {
    std::println("{{{{{}}},\n {{{}}},\n {:.3f}F, {:.3f}F}},", format_weights(unit.job_weights),
                 format_weights(unit.candidate_weights), unit.bias, unit.output_weight);
  }
  std::println("}}}},\n{:.3f}F", network.bias);
}

void write_decisions(const Trace& trace, const PredictorOptions& options, LimitMode limit_mode,
                     const std::filesystem::path& output_directory) {
  std::filesystem::create_directories(output_directory);
  const ReplaySettings settings{make_replay_policy({.predictor = options}, limit_mode)};
  write_file_atomically(output_directory / (trace.name + ".csv"),
                        format_decisions_csv(trace.jobs, replay_jobs(trace.jobs, settings)));
}

std::vector<Trace> read_traces(const std::vector<std::string>& sources) {
  std::vector<Trace> traces;
  for (std::size_t source_index = 0; source_index < sources.size(); ++source_index) {
    for (const std::string& path : split_tokens(sources[source_index], ",")) {
      std::vector<std::string> skipped_lines;
      const std::string file = std::filesystem::path(path).filename();
      traces.push_back({source_index, file.substr(0, file.find('.')), read_job_list(path, skipped_lines)});
    }
  }
  return traces;
}

void run_prior_fit(std::vector<Trace> traces, const std::optional<std::string>& output_directory) {
  for (Trace& trace : traces) {
    trace.cold_peak_fraction = compute_cold_usage_fraction(trace.jobs, get_memory_amounts);
    trace.cold_cpu_fraction = compute_cold_usage_fraction(trace.jobs, get_extra_cpu_amounts);
  }
  print_prior_initializer(fit_prior(traces, {}));
  if (!output_directory) return;
  for (const Trace& trace : traces) {
    const UsagePrior prior = fit_prior(traces, trace.source_index);
    write_decisions(trace, {.prior = &prior}, LimitMode::lend, *output_directory);
  }
}

void run_network_fit(std::vector<Trace> traces, const std::optional<std::string>& output_directory) {
  for (Trace& trace : traces)
    trace.pools = {collect_examples(trace.jobs), collect_examples(split_into_short_histories(trace.jobs))};
  if (!output_directory) return print_network_initializer(fit_excluding_source(traces, {}));
  for (const Trace& trace : traces) {
    const RiskNetwork network = fit_excluding_source(traces, trace.source_index);
    write_decisions(trace, {.network = &network}, LimitMode::hard, *output_directory);
  }
}

void run_tool(std::vector<std::string> arguments) {
  const bool is_prior = !arguments.empty() && arguments.front() == "--prior";
  if (is_prior) arguments.erase(arguments.begin());
  std::optional<std::string> output_directory;
  if (arguments.size() > 2 && arguments.front() == "--hold-out") {
    output_directory = arguments[1];
    arguments.erase(arguments.begin(), arguments.begin() + 2);
  }
  if (arguments.empty() || arguments.front().starts_with("--"))
    throw InputError("usage: fit_risk [--prior] [--hold-out DIRECTORY] FILE[,FILE]...");
  (is_prior ? run_prior_fit : run_network_fit)(read_traces(arguments), output_directory);
}

}  // namespace
}  // namespace snugjob

int main(int argc, char** argv) {
  try {
    snugjob::run_tool({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "fit_risk: %s\n", error.what());
    return 2;
  }
}
