#include "scheduler/client.hpp"

#include "scheduler/lsf_client.hpp"
#include "scheduler/slurm_client.hpp"

namespace snugjob {

std::unique_ptr<SchedulerClient> make_scheduler_client(const Config& config) {
  if (get_site_scheduler(config) == Scheduler::lsf) return std::make_unique<LsfClient>(config);
  return std::make_unique<SlurmClient>();
}

}  // namespace snugjob
