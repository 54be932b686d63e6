#include "loader/running_version.hpp"

#include <dlfcn.h>
#include <link.h>

#include <cstring>

namespace snugjob::loader {
namespace {

// A loaded auth plugin has passed Slurm's exact version check. slurmctld loads one before its job_submit plugins.
std::uint32_t read_auth_plugin_version() {
  const link_map* object = nullptr;
  if (::dlinfo(::dlopen(nullptr, RTLD_LAZY), RTLD_DI_LINKMAP, static_cast<void*>(&object)) != 0) return 0;
  for (; object != nullptr; object = object->l_next) {
    const char* const file_name = std::strrchr(object->l_name, '/');
    if (file_name == nullptr || std::strstr(file_name, "/auth_") == nullptr) continue;
    void* const plugin = ::dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD);
    if (plugin == nullptr) continue;
    const auto* const symbol = static_cast<const std::uint32_t*>(::dlsym(plugin, "plugin_version"));
    const std::uint32_t version = symbol != nullptr ? *symbol : 0;
    ::dlclose(plugin);
    if (version != 0) return version;
  }
  return 0;
}

// Each series increments the API's major number: 38 is 22.05, 39 is 23.02, and from 40 (23.11) they are six months
// apart.
std::uint32_t infer_series_from_api_version() {
  const auto get_api_version = reinterpret_cast<long (*)()>(::dlsym(RTLD_DEFAULT, "slurm_api_version"));
  if (get_api_version == nullptr) return 0;
  const auto api_major = static_cast<std::uint32_t>(get_api_version() >> 16);
  const std::uint32_t month = api_major == 39 ? 2 : api_major == 38 || api_major % 2 == 1 ? 5 : 11;
  return (api_major + 7) / 2 << 16 | month << 8;
}

}  // namespace

std::uint32_t detect_running_version() {
  const std::uint32_t version = read_auth_plugin_version();
  return version != 0 ? version : infer_series_from_api_version();
}

}  // namespace snugjob::loader
