// The C entry points of the hook, which plugin/loader calls. No exception escapes this file; after an error the job is
// accepted unchanged.
#include <exception>

#include "job_submit/job_desc.hpp"
#include "job_submit/service.hpp"
#include "job_submit/slurm_api.hpp"

namespace {

using snugjob::plugin::Service;

// Never destroyed, because slurmctld may exit while a hook or a watcher thread is running. Slurm calls init() and
// fini() under a lock that excludes the hooks.
std::shared_ptr<Service>& get_service() {
  static auto* const instance = new std::shared_ptr<Service>;
  return *instance;
}

template <typename Hook>
int run_hook(char** message, const Hook& hook) noexcept {
  if (!get_service()) return SLURM_SUCCESS;
  int status = SLURM_SUCCESS;
  get_service()->log_queue().run_or_record_error([&] {
    const std::optional<std::string> rejection = hook(*get_service());
    if (!rejection) return;
    // Appends to any message from a previous plugin.
    if (message != nullptr)
      snugjob::plugin::assign_slurm_string(*message, *message != nullptr ? *message + ("\n" + *rejection) : *rejection);
    status = ESLURM_REQUESTED_NODE_CONFIG_UNAVAILABLE;
  });
  return status;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

extern const char plugin_name[] = "snugjob: fits jobs to what they use and to the nodes that exist";
extern const char plugin_type[] = "job_submit/snugjob";
extern const uint32_t plugin_version = SLURM_VERSION_NUMBER;

// Always succeeds, because an error would prevent slurmctld from starting.
int init() {
  try {
    if (get_service()) return SLURM_SUCCESS;
    get_service() = std::make_shared<Service>();
    get_service()->start();
  } catch (const std::exception& error) {
    slurm_error("snugjob: cannot start, so jobs pass unchanged: %s", error.what());
  }
  return SLURM_SUCCESS;
}

int fini() {
  if (get_service()) std::exchange(get_service(), nullptr)->stop();
  return SLURM_SUCCESS;
}

// No public header declares these two. Their signatures are slurm_submit_ops_t, in src/interfaces/job_submit.c.
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 11, 0)
int job_submit(void* /*rpc*/, job_desc_msg_t* description, char** message) {
#else
int job_submit(job_desc_msg_t* description, uint32_t /*submit_uid*/, char** message) {
#endif
  return run_hook(message, [&](Service& service) { return service.handle_submit(*description); });
}

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 11, 0)
int job_modify(void* /*rpc*/, job_desc_msg_t* changes, void* /*job*/, char** message) {
  const uid_t submit_uid = changes->target_user.uid;  // the job's owner; the caller is only in the private rpc type
#elif SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 2, 0)
int job_modify(job_desc_msg_t* changes, void* /*job*/, uint32_t submit_uid, char** message) {
#else
int job_modify(job_desc_msg_t* changes, void* /*job*/, uint32_t submit_uid) {
  char** const message = nullptr;  // before 23.02, the rejection reason is only logged
#endif
  return run_hook(message, [&](Service& service) { return service.handle_modify(*changes, submit_uid); });
}
}
#pragma GCC visibility pop
