// A job_submit plugin for bench_hook. It hands jobs in turn to snugjob's hook and to Slurm's Lua hook, and appends how
// long each call took to a file.
#include <dlfcn.h>
#include <slurm/slurm.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cstdio>

namespace {

// The first two parameters differ between Slurm series. Both are passed in registers, and are forwarded as they are.
using Hook = int (*)(void*, void*, char**);

std::array<Hook, 2> hooks;
std::atomic<unsigned> calls;
std::FILE* timings;

Hook start_plugin(const char* path) {
  void* const library = dlopen(path, RTLD_LAZY);
  if (library == nullptr || reinterpret_cast<int (*)()>(dlsym(library, "init"))() != 0) return nullptr;
  return reinterpret_cast<Hook>(dlsym(library, "job_submit"));
}

}  // namespace

extern "C" {

extern const char plugin_name[] = "Times snugjob's hook beside Lua's";
extern const char plugin_type[] = "job_submit/timed_snugjob";
extern const uint32_t plugin_version = SLURM_VERSION_NUMBER;

int init() {
  hooks = {start_plugin("/run/cluster/lib/job_submit_snugjob.so"), start_plugin("/run/cluster/lib/lua.so")};
  timings = std::fopen("/run/cluster/log/timings", "a");
  return hooks[0] != nullptr && hooks[1] != nullptr && timings != nullptr ? 0 : -1;
}

int job_submit(void* first, void* second, char** message) {
  const auto* const job =
      static_cast<job_desc_msg_t*>(SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 11, 0) ? second : first);
  const unsigned hook_index = calls++ % 2;
  const uint64_t memory = job->pn_min_memory;
  const auto start = std::chrono::steady_clock::now();
  const int status = hooks.at(hook_index)(first, second, message);
  const std::chrono::duration<double, std::micro> elapsed = std::chrono::steady_clock::now() - start;
  std::fprintf(timings, "%u %f %d\n", hook_index, elapsed.count(), job->pn_min_memory < memory ? 1 : 0);
  std::fflush(timings);
  return status;
}

int job_modify() { return 0; }
}
