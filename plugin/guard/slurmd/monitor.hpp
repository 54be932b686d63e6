// The guard inside slurmd. It publishes the node's guard status, removes jobs without a batch step from the job table
// once they have ended, and runs the arbiter whenever no slurmstepd does.
#pragma once

namespace snugjob::guard {

// Starts a thread that lasts until slurmd ends, also across the fork by which slurmd becomes a daemon.
void start_node_monitor();

}  // namespace snugjob::guard
