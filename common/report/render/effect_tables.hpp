// The tables that show the effect of lowering on throughput and queue wait: simulated in a replay, or recorded.
#pragma once

#include "report/render/tables.hpp"

namespace snugjob {

// `cluster` must have partitions.
HeadlineMetric make_throughput_metric(const ClusterEstimate& cluster);

// These have no rows if nothing was simulated or compared.
Table make_throughput_table(const ClusterEstimate& cluster);
Table make_slowdown_table(const ClusterEstimate& cluster);
Table make_period_comparison_table(const PeriodComparison& comparison);
Table make_group_comparison_table(const std::vector<ComparedMetric>& metrics);

}  // namespace snugjob
