// The parts of the hook that fail and recover independently.
#pragma once

#include <string_view>

namespace snugjob::plugin {

enum class Component { slurm_conf, configuration, metrics_file, model, decision_log, cluster_state };

// Returns the name used in slurmctld's log.
std::string_view get_display_name(Component component);

// Returns the `part` label of the hook_in_order metric. Released labels must not change.
std::string_view get_metric_label(Component component);

}  // namespace snugjob::plugin
