#include "core/predict/lent_reservation.hpp"

#include <algorithm>
#include <cmath>

namespace snugjob {
namespace {

// CPUs: mean_cpu_fraction * mean + burst_margin * standard deviation, rounded up unless within cpu_tolerance of an
// integer. The fraction offsets the rounding, which adds half a CPU on average.
constexpr double mean_cpu_fraction = 0.95;
constexpr double burst_margin = 0.05;
constexpr double cpu_tolerance = 0.05;
constexpr double cpu_bound_fraction = 0.95;  // of the request; a job with a higher mean keeps its CPUs

// Memory: about the geometric mean of the expected peak and the expected mean, as jobs on a node peak at different
// times, plus a fraction of the request, which the guard must be able to grant.
constexpr double usage_factor = 1.05;
constexpr double min_mean_to_peak_ratio = 0.25;
constexpr double request_margin = 0.04;
constexpr double long_job_margin = 0.25;  // half of it applies to a job of one day
constexpr double large_job_exponent = 0.72;
constexpr double min_cpu_share_of_memory = 0.25;
constexpr double max_request_fraction = 0.95;
constexpr double sizes_per_doubling = 12;

// The job's node, or a typical one, doubled until it holds the request.
NodeSize get_node_size(const PredictionQuery& query) {
  if (query.node_size) return *query.node_size;
  NodeSize node{gibibytes(256), Cpus{64}};
  while (node.memory < query.requested_memory) node = {node.memory * 2, node.cpus * 2};
  return node;
}

Cpus compute_cpu_reservation(double mean_cpus, double peak_cpus, Cpus requested_cpus) {
  if (mean_cpus > cpu_bound_fraction * requested_cpus.to_double()) return std::max(Cpus{1}, requested_cpus);
  // The worst case for this mean: the job alternates between peak_cpus and none.
  const double standard_deviation = std::sqrt(mean_cpus * std::max(0.0, peak_cpus - mean_cpus));
  const double cpus = std::ceil(mean_cpu_fraction * mean_cpus + burst_margin * standard_deviation - cpu_tolerance);
  return std::max(Cpus{1}, std::min(Cpus{std::llround(cpus)}, requested_cpus));
}

MiB compute_memory_reservation(const UsageEstimate& estimate, MiB request, Cpus reserved_cpus, NodeSize node) {
  const double request_mib = request.to_double();
  const double node_mib = std::max(node.memory, request).to_double();
  // A job that waits for a long job's memory waits long.
  const double long_job_factor =
      1 + long_job_margin * estimate.run_seconds / (estimate.run_seconds + days(1).to_double());
  const double usage_mib = estimate.peak_mib * std::sqrt(std::max(estimate.mean_to_peak_ratio, min_mean_to_peak_ratio));
  double mib = std::min(request_mib, usage_factor * long_job_factor * usage_mib + request_margin * request_mib);
  // The guard admits n such jobs only while (n - 1) * mib + request_mib <= node_mib. With an exponent of 1, the
  // scheduler would start exactly that many. It is lower because small jobs can use the memory that they leave.
  mib *= std::pow(node_mib / (node_mib - request_mib + mib), large_job_exponent);
  // Memory far below the job's share of the node's CPUs would let no further job start.
  mib = std::max(mib, min_cpu_share_of_memory * node_mib * reserved_cpus.to_double() / node.cpus.to_double());
  // Rounding keeps sync from resizing every pending job of a class whenever one run finishes.
  mib = std::exp2(std::round(std::log2(mib) * sizes_per_doubling) / sizes_per_doubling);
  // The guard grants an unchanged job its whole request at once, and a lowered job only what it uses.
  return round_up_mib(std::min(mib, max_request_fraction * request_mib));
}

}  // namespace

void predict_lent_reservation(const UsageEstimate& estimate, const PredictionQuery& query, Prediction& prediction) {
  prediction.basis = estimate.basis;
  prediction.run_count = estimate.run_count;
  if (estimate.mean_cpus && query.lends_cpus) {
    prediction.mean_cpus = estimate.mean_cpus;
    prediction.cpus_if_lent = compute_cpu_reservation(*estimate.mean_cpus, estimate.peak_cpus, query.requested_cpus);
  }
  if (!(query.requested_memory > MiB{0})) return;
  prediction.expected_peak = round_up_mib(estimate.peak_mib);
  prediction.memory_if_lent = compute_memory_reservation(
      estimate, *query.requested_memory, prediction.cpus_if_lent.value_or(query.requested_cpus), get_node_size(query));
}

}  // namespace snugjob
