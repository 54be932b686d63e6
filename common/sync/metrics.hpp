// Prometheus metrics of `sync`: finished jobs, logged decisions and the state of the model.
#pragma once

#include "config/config.hpp"
#include "history/store.hpp"

namespace snugjob {

// Adds the jobs and esub errors since the last call to the counters, and atomically replaces snugjob.prom in the
// metrics directory.
void write_sync_metrics(const Config& config, const History& history, Seconds now);

}  // namespace snugjob
