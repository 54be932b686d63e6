// Renders the decision on a submission as text and as JSON.
#pragma once

#include <json/value.h>

#include <string>
#include <vector>

#include "core/decision/decision.hpp"

namespace snugjob {

struct ComponentExplanation {
  Decision decision;
  std::string request_summary;
  std::vector<NodeType> fitting_types;
  std::vector<std::string> unknown_reasons;  // what the fit check could not judge

  // Formatted with the scheduler's option syntax.
  std::string rejection_message;
  std::vector<std::string> suggestions;
  std::string lowered_flags;
};

struct SubmissionExplanation {
  std::vector<ComponentExplanation> components;  // exactly one, unless the job is heterogeneous
};

// Formatters shared with JobExplanation.
std::string format_labelled_lines(std::string_view label, const std::vector<std::string>& lines);
template <typename Amount>
std::string format_sizing(const Sizing<Amount>& sizing);
std::vector<std::string> format_memory_lines(const Sizing<MiB>& memory, std::string_view unprotected_reason,
                                             LimitMode limit);

bool is_rejected(const SubmissionExplanation& explanation);
std::string to_text(const SubmissionExplanation& explanation);
Json::Value to_json(const SubmissionExplanation& explanation);

}  // namespace snugjob
