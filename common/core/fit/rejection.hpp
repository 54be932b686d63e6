// Explains why a request can never start, and suggests edits that would make it fit.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/fit/suggestions.hpp"
#include "core/job/catalog.hpp"
#include "core/job/request.hpp"

namespace snugjob {

struct Rejection {
  std::string request_summary;                 // "16 CPUs and 300 GiB (307200 MiB) on 1 node"
  std::vector<std::string> rejection_reasons;  // mismatches of the nearest types, and exceeded limits
  std::vector<std::string> hints;              // a likely unit mistake, or a cluster configuration error
  std::vector<Suggestion> suggestions;
};

// A one-line summary of `request`.
std::string summarize_request(const Request& request, const Catalog& catalog);

// Only Rejection::rejection_reasons. The fit of `request` must be `never`.
std::vector<std::string> find_rejection_reasons(const Request& request, const Catalog& catalog);

// The fit of `request` must be `never`. For a compound request, explains the first unsatisfiable component and makes no
// suggestions.
Rejection build_rejection(const Request& request, const Catalog& catalog);

// Formats a suggestion as scheduler options, such as "--mem=15867M". Returns "" if no option can express it.
using OptionFormatter = std::function<std::string(const Suggestion&)>;

// The message for the user: a few lines, with no trailing newline and no text that a workflow engine would parse as a
// job id.
std::string format_rejection(const Rejection& rejection, const OptionFormatter& format_options);

}  // namespace snugjob
