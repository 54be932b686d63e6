// The `import` command: adds the jobs in accounting files to the history, and publishes the model.
#pragma once

#include <json/value.h>

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/progress_callback.hpp"
#include "history/importer.hpp"

namespace snugjob {

struct ImportSummary {
  ImportResult result;
  std::map<std::string, std::int64_t> skipped_rows_by_reason;
};

// Reads `paths`, and the last `sacct_days` of Slurm's accounting if set. Throws, and stores nothing, if a source cannot
// be read or none has a finished job. `report_warning` gets the skipped rows and data quality warnings.
ImportSummary import_files(const Config& config, const std::vector<std::string>& paths,
                           std::optional<std::int64_t> sacct_days,
                           const std::function<void(const std::string&)>& report_warning,
                           const ProgressCallback& on_progress);

std::string to_text(const ImportSummary& summary);
Json::Value to_json(const ImportSummary& summary);

}  // namespace snugjob
