// Formats a plan as text, CSV and JSON.
#pragma once

#include <string>
#include <vector>

#include "plan/scaler.hpp"

namespace snugjob::provision {

std::string format_plan_text(const std::vector<PlanLine>& plan, const Workload& workload);
std::string format_plan_csv(const std::vector<PlanLine>& plan);
std::string format_plan_json(const std::vector<PlanLine>& plan, const Workload& workload);

}  // namespace snugjob::provision
