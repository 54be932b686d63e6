// Slurm's public headers, and the few symbols that slurmctld exports to plugins without declaring them there.
#pragma once

#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <slurm/slurmdb.h>

#include <ctime>
#include <optional>
#include <string>

extern "C" {
void* slurm_xcalloc(size_t count, size_t size, bool clear, bool may_fail, const char* file, int line,
                    const char* function);
char* slurm_xstrdup(const char* text);
void slurm_xfree(void** pointer);
void slurm_info(const char* format, ...);
int slurm_error(const char* format, ...);

// Weak, so that a release without them still loads the plugin.
[[gnu::weak]] extern slurm_conf_t slurm_conf;
[[gnu::weak]] extern time_t last_part_update;
[[gnu::weak]] extern time_t last_node_update;
}

namespace snugjob::plugin {

inline std::string to_std_string(const char* field) { return field != nullptr ? field : std::string(); }

inline uid_t get_owner_uid(const job_desc_msg_t& job) {
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 11, 0)
  return job.target_user.uid;
#else
  return job.user_id;
#endif
}

// Slurm encodes unset (NO_VAL) and unlimited (INFINITE) as the two highest values of a field's type. Both give nullopt.
template <typename Unsigned>
std::optional<std::int64_t> decode_number(Unsigned field) {
  return field >= static_cast<Unsigned>(NO_VAL64) ? std::nullopt : std::optional(static_cast<std::int64_t>(field));
}

}  // namespace snugjob::plugin
