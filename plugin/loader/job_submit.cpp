// job_submit_snugjob.so. slurmctld exits if a plugin does not load, so this one needs only libc and loads on any
// release. It forwards to snugjob_hook-SERIES.so in its own directory; without that file, every job passes unchanged.
#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "loader/running_version.hpp"

extern "C" {
[[gnu::weak]] int slurm_error(const char* format, ...);

#pragma GCC visibility push(default)
extern const char plugin_name[] = "snugjob: loads the hook for the running Slurm series";
extern const char plugin_type[] = "job_submit/snugjob";
std::uint32_t plugin_version = snugjob::loader::detect_running_version();
#pragma GCC visibility pop
}

namespace snugjob::loader {
namespace {

// The parameters differ between series, but are at most four integers or pointers, which every 64-bit ABI passes in
// registers. They are forwarded unread.
using EntryPoint = int (*)(void*, void*, void*, void*);
using Path = std::array<char, PATH_MAX>;

struct Hook {
  int (*init)() = nullptr;
  int (*fini)() = nullptr;
  EntryPoint submit = nullptr;
  EntryPoint modify = nullptr;
};

// Slurm calls init() and fini() under a lock that excludes the other entry points.
Hook hook;

// Resolves symbolic links, so that a link to the loader in PluginDir is enough.
Path get_hook_path() {
  Dl_info loader{};
  Path path{};
  if (::dladdr(&hook, &loader) == 0 || ::realpath(loader.dli_fname, path.data()) == nullptr) path = {'.', '/'};
  char* const file_name = std::strrchr(path.data(), '/') + 1;
  std::snprintf(file_name, path.size() - (file_name - path.data()), "snugjob_hook-%u.%02u.so", plugin_version >> 16,
                plugin_version >> 8 & 0xff);
  return path;
}

// dlopen() raises SIGBUS on a truncated file. The section header table is the last part of an ELF file.
const char* find_file_error(const char* path) {
  const int descriptor = ::open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) return std::strerror(errno);
  Elf64_Ehdr header{};
  const bool is_complete = ::read(descriptor, &header, sizeof header) == sizeof header &&
                           header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr) <=
                               static_cast<std::uint64_t>(::lseek(descriptor, 0, SEEK_END));
  ::close(descriptor);
  return is_complete ? nullptr : "not a Slurm plugin, or truncated";
}

template <typename Pointer>
bool resolve_symbol(void* library, const char* name, Pointer& pointer) {
  pointer = reinterpret_cast<Pointer>(::dlsym(library, name));
  return pointer != nullptr;
}

// Sets `hook` and returns null, or returns the cause of the failure. A loaded hook is never unloaded, because its
// threads may outlive fini().
const char* load_hook(const char* path) {
  if (const char* const error = find_file_error(path)) return error;
  void* const library = ::dlopen(path, RTLD_NOW);  // lazy binding would abort slurmctld on a missing symbol
  if (library == nullptr) return ::dlerror();
  Hook loaded;
  const std::uint32_t* build_version = nullptr;
  if (resolve_symbol(library, "plugin_version", build_version) && is_same_series(*build_version, plugin_version) &&
      resolve_symbol(library, "init", loaded.init) && resolve_symbol(library, "fini", loaded.fini) &&
      resolve_symbol(library, "job_submit", loaded.submit) && resolve_symbol(library, "job_modify", loaded.modify)) {
    hook = loaded;
    return nullptr;
  }
  ::dlclose(library);
  return "not a hook built for this Slurm series";
}

}  // namespace
}  // namespace snugjob::loader

using namespace snugjob::loader;

#pragma GCC visibility push(default)
extern "C" {

int init() {
  const Path path = get_hook_path();
  if (const char* const error = load_hook(path.data()); error == nullptr) {
    hook.init();
  } else if (slurm_error != nullptr) {
    slurm_error("snugjob: cannot load %s, so jobs pass unchanged: %s", path.data(), error);
  }
  return 0;
}

int fini() {
  if (hook.fini != nullptr) hook.fini();
  hook = {};
  return 0;
}

int job_submit(void* first, void* second, void* third, void* fourth) {
  return hook.submit != nullptr ? hook.submit(first, second, third, fourth) : 0;
}

int job_modify(void* first, void* second, void* third, void* fourth) {
  return hook.modify != nullptr ? hook.modify(first, second, third, fourth) : 0;
}
}
#pragma GCC visibility pop
