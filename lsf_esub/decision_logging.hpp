// Writes the esub's entries to the decision log.
#pragma once

#include "config/config.hpp"
#include "core/decision/decision.hpp"

namespace snugjob::esub {

// Appends to the user's spool file, if the collector has created it and it is below its size limit. A failure loses
// only this entry.
void log_decision(const Config& config, const Job& job, const Decision& decision,
                  std::optional<Seconds> model_created_at);

}  // namespace snugjob::esub
