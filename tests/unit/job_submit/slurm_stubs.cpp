#include "slurm_stubs.hpp"

#include <array>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <set>
#include <span>
#include <thread>

#include "base/strings.hpp"

namespace {

using snugjob::testing::stub_controller;

// The names of these types differ between Slurm releases.
using SlurmList = decltype(partition_info_t::job_defaults_list);
using SlurmIterator = decltype(slurm_list_iterator_create(SlurmList{}));
using ErrorText = decltype(slurm_strerror(0));

std::mutex stub_mutex;
std::set<void*> allocations;
std::string log_text;

void append_to_log(const char* level, const char* format, va_list arguments) {
  std::array<char, 4096> line{};
  std::vsnprintf(line.data(), line.size(), format, arguments);
  const std::scoped_lock lock(stub_mutex);
  log_text.append(level).append(line.data()).append("\n");
}

template <typename Item>
void free_field(Item*& field) {
  void* pointer = static_cast<void*>(std::exchange(field, nullptr));
  slurm_xfree(&pointer);
}

}  // namespace

extern "C" {

time_t last_part_update = 1;
time_t last_node_update = 1;

void* slurm_xcalloc(size_t count, size_t size, bool /*clear*/, bool /*may_fail*/, const char* /*file*/, int /*line*/,
                    const char* /*function*/) {
  const std::scoped_lock lock(stub_mutex);
  return *allocations.insert(std::calloc(count, size)).first;
}

char* slurm_xstrdup(const char* text) {
  const std::size_t size = std::strlen(text) + 1;
  return static_cast<char*>(std::memcpy(slurm_xcalloc(size, 1, true, false, "", 0, ""), text, size));
}

void slurm_xfree(void** pointer) {
  const std::scoped_lock lock(stub_mutex);
  if (*pointer != nullptr && allocations.erase(*pointer) == 0) std::abort();
  std::free(std::exchange(*pointer, nullptr));
}

void slurm_info(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  append_to_log("info: ", format, arguments);
  va_end(arguments);
}

int slurm_error(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  append_to_log("error: ", format, arguments);
  va_end(arguments);
  return SLURM_ERROR;
}

ErrorText slurm_strerror(int /*code*/) { return const_cast<ErrorText>("connection refused"); }

int slurm_load_partitions(time_t /*since*/, partition_info_msg_t** part_buffer_ptr, uint16_t /*flags*/) {
  while (stub_controller.is_busy) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  if (stub_controller.is_down) return SLURM_ERROR;
  auto* const partition = new partition_info_t{};
  partition->name = const_cast<char*>("main");
  partition->nodes = const_cast<char*>("n1");
  partition->flags = PART_FLAG_DEFAULT;
  partition->state_up = PARTITION_UP;
  partition->max_share = 1;
  partition->default_time = NO_VAL;
  partition->max_time = partition->max_nodes = partition->max_cpus_per_node = INFINITE;
  *part_buffer_ptr = new partition_info_msg_t{.record_count = 1, .partition_array = partition};
  return SLURM_SUCCESS;
}

void slurm_free_partition_info_msg(partition_info_msg_t* part_info_ptr) {
  delete part_info_ptr->partition_array;
  delete part_info_ptr;
}

int slurm_load_node(time_t /*since*/, node_info_msg_t** response, uint16_t /*flags*/) {
  auto* const node = new node_info_t{};
  node->name = const_cast<char*>("n1");
  node->comment = const_cast<char*>("rack 4 snugjob-guard:1,started=7");
  node->slurmd_start_time = 7;
  node->cpus = node->cores = 8;
  node->sockets = node->threads = 1;
  node->real_memory = stub_controller.node_memory_mib;
  *response = new node_info_msg_t{.record_count = 1, .node_array = node};
  return SLURM_SUCCESS;
}

void slurm_free_node_info_msg(node_info_msg_t* node_buffer_ptr) {
  delete node_buffer_ptr->node_array;
  delete node_buffer_ptr;
}

// The stub controller has no hidden node, accounting database or list, so the hook must not call these.
int slurm_load_node_single(node_info_msg_t** /*response*/, char* /*name*/, uint16_t /*flags*/) { std::abort(); }
int slurm_load_assoc_mgr_info(assoc_mgr_info_request_msg_t* /*request*/, assoc_mgr_info_msg_t** /*response*/) {
  std::abort();
}
void slurm_free_assoc_mgr_info_msg(assoc_mgr_info_msg_t* /*response*/) { std::abort(); }
int slurm_load_federation(void** /*federation*/) { std::abort(); }
void slurmdb_destroy_federation_rec(void* /*federation*/) { std::abort(); }
SlurmIterator slurm_list_iterator_create(SlurmList /*list*/) { std::abort(); }
void slurm_list_iterator_destroy(SlurmIterator /*iterator*/) { std::abort(); }
void* slurm_list_next(SlurmIterator /*iterator*/) { std::abort(); }
}

namespace snugjob::testing {

std::size_t count_slurm_allocations() {
  const std::scoped_lock lock(stub_mutex);
  return allocations.size();
}

std::string take_slurm_log() {
  const std::scoped_lock lock(stub_mutex);
  return std::exchange(log_text, "");
}

void mark_partition_updated() { __atomic_store_n(&last_part_update, std::time(nullptr), __ATOMIC_RELAXED); }

// Unsets the fields that the hook reads, as slurm_init_job_desc_msg() does.
JobDesc::JobDesc() : job_desc_msg_t{} {
  set_text(script, "#!/bin/sh\n");
  min_nodes = max_nodes = num_tasks = min_cpus = pn_min_tmp_disk = time_limit = time_min = het_job_offset = NO_VAL;
  ntasks_per_node = ntasks_per_core = ntasks_per_tres = cpus_per_task = pn_min_cpus = NO_VAL16;
  sockets_per_node = cores_per_socket = threads_per_core = shared = core_spec = requeue = NO_VAL16;
  pn_min_memory = NO_VAL64;
  overcommit = NO_VAL8;
}

JobDesc::~JobDesc() {
  for (char*& entry : std::span(environment, env_size)) free_field(entry);
  free_field(environment);
  free_field(admin_comment);
  free_field(tres_per_task);
}

void JobDesc::set_environment(const std::vector<std::string>& entries) {
  environment = static_cast<char**>(slurm_xcalloc(entries.size() + 1, sizeof(char*), true, false, "", 0, ""));
  for (const std::string& entry : entries) environment[env_size++] = slurm_xstrdup(entry.c_str());
}

std::string JobDesc::format_environment() const {
  return join(std::vector<std::string>(environment, environment + env_size), " ");
}

}  // namespace snugjob::testing
