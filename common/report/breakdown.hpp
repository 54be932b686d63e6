// Renders a report's totals by account, user or partition, as tables and as CSV.
#pragma once

#include "report/render/tables.hpp"

namespace snugjob {

// Lists summary.selected_dimension in full or, without one, the first rows of each dimension that has several values.
std::vector<Table> make_breakdown_tables(const UsageSummary& summary);

// One row for each value of summary.selected_dimension, or of the first dimension.
std::string format_breakdown_csv(const UsageSummary& summary);

}  // namespace snugjob
