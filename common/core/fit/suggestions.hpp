// Finds edits that make an unsatisfiable request fit.
#pragma once

#include <string>
#include <vector>

#include "core/job/catalog.hpp"
#include "core/job/request.hpp"

namespace snugjob {

// A change to one field of a request.
struct RequestEdit {
  enum class Field {
    memory,          // amount: MiB in the form `per`; min_node_memory is capped to match
    cpus_per_task,   // amount
    cpus_per_gpu,    // amount
    min_cpus,        // amount: CPUs per node
    tasks,           // amount
    tasks_per_node,  // amount
    nodes,           // amount: the exact node count
    scratch,         // amount: MiB
    time,            // amount: seconds
    gres,            // amount of GRES `name` and `type`, in the form `per`; zero removes it
    partition,       // name
    qos,             // name
    account,         // name
    license,         // amount of licence `name`; zero removes it
    no_constraints,  // drop all node constraints, GPU traits and preemptibility
    no_node_lists,   // drop required and excluded nodes
    no_topology,     // drop sockets, cores and threads
    not_exclusive,
  };

  Field field;
  std::int64_t amount = 0;
  Per per = Per::node;
  std::string name;
  std::string type;
};

Request apply_change(Request request, const RequestEdit& edit);

// Edits that, applied together, make the request fit.
using Suggestion = std::vector<RequestEdit>;

// Every single-field edit that is sufficient, each with the smallest reduction. If there is none, one combination.
std::vector<Suggestion> find_suggestions(const Request& request, const Catalog& catalog);

// The probably intended memory, if the request seems to have the wrong unit (G for M) or form (per CPU for per node).
std::optional<RequestEdit> detect_memory_unit_mistake(const Request& request, const Catalog& catalog);

}  // namespace snugjob
