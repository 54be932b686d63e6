// Every combination of a few values of the options that decide a job's layout, on small GPU nodes. Slurm's irregular
// behaviour is mostly in combinations that random jobs rarely have.
#pragma once

#include "support/random_cluster.hpp"

namespace snugjob::testing {

// Consecutive seeds continue one permutation of the grid, so that no job repeats until all have been used.
RandomCluster make_grid_cluster(std::uint64_t seed, int case_count, int jobs_per_case);

}  // namespace snugjob::testing
