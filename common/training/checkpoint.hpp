// Training state stored in the model, from which the next sync cycle resumes.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "core/predict/run_stats.hpp"

namespace snugjob {

using UserClass = std::pair<std::string, StatsKey>;

struct TrainingCheckpoint {
  struct Position {
    std::int64_t history_id = 0;          // identifies the history database
    std::int64_t last_row = 0;            // last history row included in the statistics
    std::uint64_t rules_hash = 0;         // a hash of the site's class rules
    std::int64_t full_training_time = 0;  // when the whole history was last read
  };

  Position position;
  std::set<UserClass> queued_classes;  // classes with nonzero QueueCounts
};

std::string serialize_checkpoint(const TrainingCheckpoint& checkpoint);
TrainingCheckpoint parse_checkpoint(std::string_view bytes);

}  // namespace snugjob
