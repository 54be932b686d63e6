// Fuzzes the measurement parser. Any accepted input must yield a node with at least 1 MiB and 1 CPU.

#include "fuzzing.hpp"
#include "generate/node_group.hpp"

using namespace snugjob;

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static fuzzing::TemporaryDirectory temporary_directory;
  static const std::vector<NodeType> types{{.name = "c5.large", .cpus = {2}, .memory = {100}}};
  fuzzing::run_allowing_errors([&] {
    const std::string file = temporary_directory.write_file("measured", {data, size});
    const auto measurements = provision::assign_measurements({file}, types, types, [](const std::string&) {});
    const NodeType type = provision::make_node_groups(types, measurements, {}).at(0).type;
    fuzzing::check_invariant(type.memory >= MiB{1} && type.cpus >= Cpus{1});
  });
  return 0;
}
