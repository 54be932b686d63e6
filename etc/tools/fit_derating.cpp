// Fits the coefficients of common/cloud/derating_table.inc to the memory sizes observed on cloud instances.
//
//   fit_derating OBSERVED.csv TOPOLOGY.csv > common/cloud/derating_table.inc
//
// Prints the table to standard output, and its in-sample and cross-validated scores to standard error.

#include <algorithm>
#include <cmath>
#include <format>
#include <functional>
#include <map>
#include <print>
#include <set>

#include "base/strings.hpp"
#include "cloud/derating.hpp"
#include "formats/csv.hpp"

namespace snugjob {
namespace {

struct Topology {
  std::int64_t cpus = 0;
  std::int64_t sockets = 0;
  std::int64_t threads_per_core = 0;
};

struct Sample {
  std::string name;
  InstanceFamily instance;
  MiB advertised;
  MiB min_observed{unbounded};
  std::optional<Topology> topology;

  // Memory lost in addition to the kernel's struct page array, which takes 1/64 of the advertised size.
  [[nodiscard]] double get_loss_mib() const { return advertised.to_double() * 63 / 64 - min_observed.to_double(); }
};

using Samples = std::vector<const Sample*>;

std::int64_t read_integer_field(TableReader& table, std::string_view name) {
  if (const auto number = table.get_number(table.find_column(name), 1)) return std::llround(*number);
  throw table.make_error(table.find_column(name), "expected a number");
}

std::string make_type_key(const TableReader& table) {
  return std::format("{} {}", table.get_text(table.find_column("cloud")),
                     table.get_text(table.find_column("instance_type")));
}

std::map<std::string, Sample> read_samples(const std::string& observed_path, const std::string& topology_path) {
  std::map<std::string, Sample> samples;
  InputStream observed(observed_path);
  for (TableReader table(observed, {"cloud", "instance_type", "advertised_mib", "observed_mib"}); table.read_row();) {
    Sample& sample = samples[make_type_key(table)];
    sample.name = table.get_text(table.find_column("instance_type"));
    sample.instance = classify_instance_type(sample.name);
    sample.advertised = {read_integer_field(table, "advertised_mib")};
    sample.min_observed = std::min(sample.min_observed, MiB{read_integer_field(table, "observed_mib")});
  }
  InputStream topology(topology_path);
  for (TableReader table(topology, {"cloud", "instance_type", "cpus", "sockets", "threads_per_core"});
       table.read_row();) {
    if (const auto found = samples.find(make_type_key(table)); found != samples.end()) {
      found->second.topology = {read_integer_field(table, "cpus"), read_integer_field(table, "sockets"),
                                read_integer_field(table, "threads_per_core")};
    }
  }
  return samples;
}

// Selects the linear upper bound on all losses that strands the least memory. Dividing by sqrt(advertised) is a
// compromise between the total, which large types dominate, and the median, which small types dominate.
void fit_loss(const Samples& samples, Coefficients& row) {
  double min_cost = HUGE_VAL;
  for (const int fixed_mib : {128, 192, 256, 384, 512, 768, 1024}) {
    if (row.group == fallback_group && fixed_mib > 256) break;  // that row also covers the smallest instances
    double rate = 0;
    for (const Sample* sample : samples)
      rate = std::max(rate, (sample->get_loss_mib() - fixed_mib) / sample->advertised.to_double());
    double cost = 0;
    for (const Sample* sample : samples) {
      cost += (fixed_mib + rate * sample->advertised.to_double()) / std::sqrt(sample->advertised.to_double());
    }
    if (cost >= min_cost - 1e-6) continue;
    min_cost = cost;
    row.fixed_mib = fixed_mib;
    row.rate_ppm = std::llround(std::ceil(rate * 1e4)) * 100;
  }
}

void fit_topology(const Samples& samples, Coefficients& row) {
  std::int64_t smt_votes = 0;
  std::int64_t max_cpus_per_socket = 0;
  bool has_second_socket = false;
  for (const Sample* sample : samples) {
    if (!sample->topology || sample->topology->cpus < 2) continue;
    smt_votes += sample->topology->threads_per_core > 1 ? 1 : -1;
    max_cpus_per_socket = std::max(max_cpus_per_socket, sample->topology->cpus / sample->topology->sockets);
    has_second_socket |= sample->topology->sockets > 1;
  }
  row.threads_per_core = smt_votes > 0 || (smt_votes == 0 && !samples.front()->instance.arm) ? 2 : 1;
  row.cpus_per_socket = has_second_socket ? max_cpus_per_socket : 0;
}

// An outlier loses over 4.5% of max(advertised, 64 GiB), and contributes only to its own family's row.
bool is_outlier(const Sample& sample) {
  return sample.get_loss_mib() > 0.045 * std::max(sample.advertised, gibibytes(64)).to_double();
}

// Each row's `group` is a view into the samples, which must outlive the table.
std::vector<Coefficients> fit_table(const Samples& samples) {
  std::map<std::string_view, Samples> groups;
  for (const Sample* sample : samples) {
    const InstanceFamily& instance = sample->instance;
    if (instance.cloud == Cloud::other) continue;  // held out to test the "any" row
    groups[instance.family_group].push_back(sample);
    if (is_outlier(*sample)) continue;
    for (const auto group : std::set<std::string_view>{instance.platform_group, instance.kind_group})
      groups[group].push_back(sample);
    // Their large fixed losses would strand much of a small instance's memory, and the margin covers their rates.
    if (instance.kind_group != "aws accelerated") groups[fallback_group].push_back(sample);
  }
  std::vector<Coefficients> table;
  for (const auto& [group, members] : groups) {
    const InstanceFamily& first = members.front()->instance;
    const auto is_other_family = [&](const Sample* sample) {
      return sample->instance.family_group != first.family_group;
    };
    // Skips a broader group with only one family: it has no data on the variation between families.
    if (group != first.family_group && std::ranges::none_of(members, is_other_family)) continue;
    Coefficients& row = table.emplace_back(Coefficients{group});
    fit_loss(members, row);
    fit_topology(members, row);
  }
  return table;
}

struct Score {
  std::vector<double> stranded_fractions;
  MiB stranded;
  MiB total;
  std::vector<std::string> overstated;

  void add(const Sample& sample, MiB estimate) {
    if (estimate > sample.min_observed) return overstated.push_back(sample.name);
    stranded_fractions.push_back((sample.min_observed - estimate).to_double() / sample.min_observed.to_double());
    stranded += sample.min_observed - estimate;
    total += sample.min_observed;
  }
};

// Cross-validation: scores each type with a table fitted without its fold. An empty fold name holds out no samples.
void print_scores(std::string_view title, const Samples& samples,
                  const std::function<std::string(const Sample&)>& get_fold) {
  std::map<std::string, Samples> folds;
  for (const Sample* sample : samples) folds[get_fold(*sample)].push_back(sample);
  std::map<Cloud, std::pair<Score, Score>> scores;
  for (const auto& [fold, held_out] : folds) {
    Samples training = samples;
    for (const Sample* sample : fold.empty() ? Samples{} : held_out) std::erase(training, sample);
    const auto table = fit_table(training);
    for (const Sample* sample : held_out) {
      auto& [with_allowance, without_allowance] = scores[sample->instance.cloud];
      with_allowance.add(*sample, derate_memory(sample->instance, sample->advertised, {}, table));
      without_allowance.add(*sample, derate_memory(sample->instance, sample->advertised, MiB{0}, table));
    }
  }
  for (auto& [cloud, score_pair] : scores) {
    auto& [score, without_allowance] = score_pair;
    std::ranges::sort(score.stranded_fractions);
    std::println(stderr,
                 "{:16}{:6} stranded: median {:.2f}%, total {:.2f}%; overstated: {} [{}], or {} with --crash-kernel 0",
                 title, std::array{"other", "AWS", "Azure", "GCP"}.at(static_cast<std::size_t>(cloud)),
                 100 * score.stranded_fractions.at(score.stranded_fractions.size() / 2),
                 100 * score.stranded.to_double() / score.total.to_double(), score.overstated.size(),
                 join(score.overstated, " "), without_allowance.overstated.size());
  }
}

void fit_and_print_table(const std::string& observed_path, const std::string& topology_path) {
  const auto samples_by_type = read_samples(observed_path, topology_path);
  Samples samples;
  for (const auto& [name, sample] : samples_by_type) samples.push_back(&sample);
  std::println(
      "// Written by etc/tools/fit_derating; docs/benchmarks/provision.md credits the readings, most by Spare Cores.\n"
      "// group, fixed MiB, rate in millionths, threads per core, CPUs per socket");
  for (const Coefficients& row : fit_table(samples)) {
    std::println("{{\"{}\", {}, {}, {}, {}}},", row.group, row.fixed_mib, row.rate_ppm, row.threads_per_core,
                 row.cpus_per_socket);
  }
  print_scores("fitted", samples, [](const Sample&) { return ""; });
  print_scores("unseen type", samples,
               [](const Sample& sample) { return std::to_string(hash_fnv1a(sample.name) % 11); });
  print_scores("unseen family", samples, [](const Sample& sample) {
    const std::string& family = sample.instance.family_group;
    return family.substr(0, family.find(" metal"));
  });
}

}  // namespace
}  // namespace snugjob

int main(int argc, char** argv) try {
  if (argc != 3) throw snugjob::InputError("usage: fit_derating OBSERVED.csv TOPOLOGY.csv");
  snugjob::fit_and_print_table(argv[1], argv[2]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
