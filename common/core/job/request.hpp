// A job's resource request, in a scheduler-independent form, before partition defaults are applied.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/units.hpp"
#include "core/job/node_type.hpp"

namespace snugjob {

enum class Per { node, cpu, task, gpu, job };

struct MemoryRequest {
  MiB amount;  // zero: all of the node's memory
  Per per = Per::node;

  bool operator==(const MemoryRequest&) const = default;
};

struct GresRequest {
  Gres gres;            // an empty gres.type matches any type
  Per per = Per::node;  // node, task or job
};

// A node predicate in a scheduler's syntax, such as --constraint or select[].
struct NodeConstraint {
  std::string text;                                // as the user wrote it
  std::function<bool(const NodeType&)> may_match;  // false only if no node of the type can ever match
};

// At least `node_count` of the job's nodes must match `constraint`.
struct CountedConstraint {
  NodeConstraint constraint;
  std::int64_t node_count = 1;
};

// With --overcommit, tasks share CPUs. They still count against the node count and the GRES.
struct OvercommittedTasks {
  std::optional<std::int64_t> task_count;
  std::optional<std::int64_t> tasks_per_node;
};

struct Request {
  std::vector<std::string> partitions;  // or queues; the job may run in any of them; empty: the default
  std::optional<std::int64_t> min_nodes;
  std::optional<std::int64_t> max_nodes;
  std::optional<std::int64_t> task_count;      // the minimum that the job starts with
  std::optional<std::int64_t> tasks_per_node;  // a node must fit this many, or task_count if that is smaller
  bool strict_tasks_per_node = false;  // tasks_per_node applies even if task_count is smaller, as in Slurm 22.05
  // The job may start once its nodes have enough CPUs in total, even if a node's CPUs do not make up whole tasks.
  bool pools_cpus = false;
  std::optional<std::int64_t> tasks_per_core;
  std::optional<Cpus> cpus_per_task;
  std::optional<Cpus> cpus_per_gpu;
  std::optional<Cpus> min_cpus_per_node;
  std::optional<std::int64_t> min_sockets;
  std::optional<std::int64_t> min_cores_per_socket;
  // The node has at least this many, and the job uses at most this many.
  std::optional<std::int64_t> threads_per_core;
  std::optional<MemoryRequest> memory;
  std::optional<MiB> min_node_memory;  // a filter that reserves nothing: LSF's select[mem>N]
  std::optional<MiB> scratch;          // per node
  std::optional<Seconds> time;         // the minimum time limit that the job accepts; `unbounded` for no limit
  bool exclusive = false;              // the job is allocated every CPU of its nodes
  std::optional<bool> preemptible;     // unset: either kind of node
  std::vector<GresRequest> gres;
  GpuTraits gpu;

  std::vector<NodeConstraint> constraints;              // every node must match all of these
  std::vector<NodeConstraint> matching_or_constraints;  // if non-empty, all nodes must match the same one of these
  std::vector<CountedConstraint> counted_constraints;
  std::vector<std::string> required_nodes;  // all must be in the allocation
  std::vector<std::string> excluded_nodes;
  std::string qos;
  std::string reservation;

  // The inputs of site policy. Account and licence names are in lower case.
  std::string user;                                // empty: unknown
  std::string account;                             // empty: the user's default
  std::optional<std::vector<std::string>> groups;  // of the user; unset: unknown
  std::vector<Gres> licenses;
  std::optional<Seconds> max_time;  // the time limit, if `time` is a lower minimum
  bool may_use_more_cpus = false;   // an option that Request omits may increase the allocated CPUs
  bool has_implicit_tasks = false;  // --overcommit or --ntasks-per-gpu: the task counts above may be incomplete
  std::optional<OvercommittedTasks> overcommitted_tasks;

  // The submission has an option that may relax the request and that Request cannot express. Such a job is never
  // rejected or modified. Options that can only restrict a request are omitted without setting this.
  bool partially_parsed = false;

  // The request holds only the fields that an update changes, so partition defaults and limits are not applied.
  bool partial = false;

  std::vector<Request> components;    // the other parts of a compound request
  std::vector<Request> alternatives;  // alternatives to this request and its components
};

// These return the minimum number of tasks and CPUs that the job can start with.
std::int64_t get_task_count(const Request& request);
Cpus get_cpu_count(const Request& request);

bool is_single_node(const Request& request);
bool has_gpu_request(const Request& request);
bool has_gres_per(const Request& request, Per per);

// Whether a Slurm job has more tasks than max_nodes * tasks_per_node.
bool has_surplus_tasks(const Request& request);

// Returns the number of `per` units (nodes, CPUs, tasks or GPUs) in the job's minimum allocation.
std::int64_t get_unit_count(const Request& request, Per per);

// These return the memory of the job's minimum allocation, over all its nodes: with `memory`, or with request.memory.
MiB get_total_memory(const Request& request, const MemoryRequest& memory);
std::optional<MiB> get_total_memory(const Request& request);

}  // namespace snugjob
