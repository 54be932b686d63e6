// A published model of any size, for timing the submit path.
#pragma once

#include <ctime>
#include <format>

#include "support/random_source.hpp"
#include "training/publisher.hpp"

namespace snugjob {

inline constexpr std::int64_t busy_class_count = 1000;

// Digits in a name would be taken for a serial number.
inline std::string make_busy_class_name(std::int64_t number) {
  std::string letters = std::format("{:03}", number % busy_class_count);
  for (char& digit : letters) digit = static_cast<char>(digit - '0' + 'k');
  return "align-" + letters;
}

// The user has the busy classes, each with 10 to 128 scattered runs that requested 4 CPUs and 32000 MiB. The rest are
// other users', with one run each.
inline void publish_classes(const Config& config, std::int64_t classes, const std::string& user) {
  const Seconds now{std::time(nullptr)};
  testing::RandomSource random(1);
  StatsUpdater updater;
  const auto observe_run = [&](const JobIdentity& identity, Seconds age, MiB typical_peak) {
    const double start = (now - age).to_double();
    updater.add_job({.identity = identity,
                     .submit_time = start,
                     .start_time = start,
                     .end_time = start + static_cast<double>(random.pick_integer(300, 900)),
                     .requested_cpus = Cpus{4},
                     .requested_memory = MiB{32000},
                     .mean_cpus = 1,
                     .peak_memory = MiB{typical_peak.value * random.pick_integer(80, 120) / 100}},
                    classify_job(identity, {}));
  };
  for (std::int64_t index = busy_class_count; index < classes; ++index)
    observe_run({std::format("user{}", index % 1000), "step", "", {.job_class = std::to_string(index)}}, hours(1),
                {2000});
  for (std::int64_t index = 0; index < busy_class_count; ++index) {
    const MiB typical_peak{random.pick_integer(500, 8000)};
    for (std::int64_t run = random.pick_integer(10, 128); run > 0; --run)
      observe_run({user, make_busy_class_name(index)}, hours(run), typical_peak);
  }
  publish_model(config, load_or_create_secret(config), updater, {}, nullptr, now);
}

}  // namespace snugjob
