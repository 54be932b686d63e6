// A job's stamp and usage report, parsed once where the job is read.
#pragma once

#include <optional>
#include <string>

#include "core/annotations/stamp.hpp"
#include "core/annotations/usage_report.hpp"

namespace snugjob {

struct JobAnnotations {
  // The comment field as the scheduler reported it, including other tools' text. Empty if the annotations were
  // reconstructed from another source.
  std::string text;
  std::optional<Stamp> stamp;
  std::optional<UsageReport> usage_report;

  [[nodiscard]] std::optional<LendingFailure> get_lending_failure() const {
    return usage_report ? usage_report->lending_failure : std::nullopt;
  }
};

JobAnnotations parse_annotations(std::string text);

}  // namespace snugjob
