// Priced instance types and seeded queues, for `snugjob plan`.
#pragma once

#include <array>
#include <format>
#include <random>

#include "formats/json.hpp"

namespace snugjob::testing {

// Three ratios of memory to CPUs in three sizes, each also preemptible at 35% of the price.
inline std::string make_priced_types_json() {
  Json::Value root;
  for (const bool preemptible : {false, true}) {
    for (const auto& [gib_per_cpu, cpu_price] : {std::pair{2, 0.0425}, std::pair{4, 0.048}, std::pair{8, 0.063}}) {
      for (const int cpus : {8, 32, 64}) {
        Json::Value& type = root["instance_types"].append(Json::objectValue);
        type["name"] = std::format("{}x{}{}", cpus, gib_per_cpu, preemptible ? "-spot" : "");
        type["cpus"] = cpus;
        type["memory"] = cpus * gib_per_cpu * 970;
        type["scratch"] = cpus * 30'000;
        type["preemptible"] = preemptible;
        type["price"] = cpus * cpu_price * (preemptible ? 0.35 : 1);
      }
    }
  }
  return to_json_text(root);
}

// With round sizes, as users ask for them, or with any size, as they are once lowered.
inline std::string make_mixed_queue_csv(std::int64_t jobs, bool round_sizes, unsigned seed) {
  std::mt19937 random(seed);
  std::string table = "seconds,memory_mib,cpus,scratch_mib,preemptible\n";
  for (std::int64_t job = 0; job < jobs; ++job) {
    const auto max_seconds = std::array{300U, 1800U, 7200U}.at(random() % 3);
    const auto seconds = 10 + random() % max_seconds;
    const auto requested_mib = 1024U << random() % 6;
    const auto memory = round_sizes ? requested_mib : 100 + random() % requested_mib;
    const auto cpus = std::array{1, 1, 1, 2, 2, 4, 8, 16}.at(random() % 8);
    const auto scratch = 1000U << random() % 6;
    table += std::format("{},{},{},{},{}\n", seconds, memory, cpus, scratch, random() % 2 == 0);
  }
  return table;
}

}  // namespace snugjob::testing
