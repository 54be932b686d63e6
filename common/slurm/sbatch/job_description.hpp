// The resource fields that Slurm's clients send to the controller, and their conversion to a Request.
#pragma once

#include <optional>
#include <string>

#include "core/job/request.hpp"

namespace snugjob::slurm {

// Members are named as in job_desc_msg_t.
struct JobDescription {
  std::string partition;
  std::optional<std::int64_t> min_nodes;
  std::optional<std::int64_t> max_nodes;
  std::optional<std::int64_t> num_tasks;
  std::optional<std::int64_t> ntasks_per_node;
  std::optional<std::int64_t> ntasks_per_core;
  std::optional<std::int64_t> ntasks_per_tres;
  std::optional<std::int64_t> cpus_per_task;
  std::optional<std::int64_t> pn_min_cpus;
  std::optional<std::int64_t> sockets_per_node;
  std::optional<std::int64_t> cores_per_socket;
  std::optional<std::int64_t> threads_per_core;
  std::optional<MemoryRequest> pn_min_memory;
  std::optional<MiB> pn_min_tmp_disk;
  std::optional<Seconds> time_limit;
  std::optional<Seconds> time_min;
  std::string tres_per_job;
  std::string tres_per_node;
  std::string tres_per_socket;
  std::string tres_per_task;
  std::string cpus_per_tres;
  std::string mem_per_tres;
  std::string features;
  std::string req_nodes;
  std::string exc_nodes;
  std::string qos;
  std::string reservation;
  std::string account;
  std::string licenses;
  bool exclusive = false;
  bool overcommit = false;
  bool core_spec = false;  // --core-spec or --thread-spec is set
  bool has_deadline = false;
  bool has_other_layout = false;     // an option on the layout of tasks, such as --ntasks-per-socket, is or may be set
  bool has_min_cpus_option = false;  // --mincpus is known to be set, though pn_min_cpus may not show it
};

Request make_request(const JobDescription& job);

// The number of tasks in an --array expression such as "1-100:2,200%10".
std::int64_t count_array_tasks(std::string_view expression);

}  // namespace snugjob::slurm
