// Tests the output of `generate`, and the queue input of `plan`, against a real Slurm.
#include <format>

#include "cluster/support/test_cluster.hpp"
#include "support/checks.hpp"
#include "support/test_directory.hpp"

using namespace snugjob;
using namespace snugjob::testing;

namespace {

// Writes 1400 synthetic types, about as many as AWS has, and returns the path. SNUGJOB_TEST_CATALOG overrides it with a
// real listing.
std::string write_large_catalog(TestDirectory& directory) {
  if (const char* const listing = std::getenv("SNUGJOB_TEST_CATALOG")) return listing;
  std::vector<std::string> types;
  for (const std::string_view family : {"c5", "m7i-flex", "r8g", "hpc7a", "u-6tb1", "g4ad", "p5"}) {
    for (int size = 1; size <= 200; ++size) {
      const bool has_gpus = family == "g4ad" || family == "p5";
      types.push_back(std::format(
          R"({{"InstanceType": "{}.{}xlarge", "VCpuInfo": {{"DefaultVCpus": {}}}, "MemoryInfo": {{"SizeInMiB": {}}}{}}})",
          family, size, 3 * size, 512 * size * size,
          has_gpus
              ? R"(, "InstanceStorageInfo": {"TotalSizeInGB": 900}, "GpuInfo": {"Gpus": [{"Name": "Pro V520", "Count": 2}]})"
              : ""));
    }
  }
  return directory.write_file("aws.json", "[" + join(types, ",") + "]");
}

std::string run_generate(const TestDirectory& directory, Arguments arguments) {
  arguments.insert(arguments.begin(), "generate");
  const ProcessResult result = directory.run_snugjob(std::move(arguments));
  BOOST_TEST_REQUIRE(result.status == 0, result.errors);
  return result.output;
}

constexpr const char* power_saving_conf =
    "SuspendProgram=/bin/true\nResumeProgram=/bin/true\nSuspendTime=600\nPrivateData=cloud\n";

}  // namespace

BOOST_AUTO_TEST_CASE(slurmctld_accepts_generated_lines_and_reports_their_values) {
  TestDirectory directory;
  const std::string catalog = write_large_catalog(directory);
  const TestCluster cluster({.slurm_conf = power_saving_conf + run_generate(directory, {catalog})});
  const auto extract_columns = [](const std::string& rows, char separator, std::size_t first_row,
                                  std::array<std::size_t, 3> columns) {
    std::vector<std::string> lines = split_tokens(rows, "\n");
    lines.erase(lines.begin(), lines.begin() + static_cast<std::ptrdiff_t>(first_row));
    for (std::string& row : lines) {
      const auto cells = split(row, separator);
      row = std::format("{} {} {}", cells.at(columns[0]), cells.at(columns[1]), cells.at(columns[2]));
    }
    std::ranges::sort(lines);
    return lines;
  };
  const auto expected = extract_columns(run_generate(directory, {catalog, "--format", "csv"}), ',', 1, {1, 4, 5});
  BOOST_TEST(expected.size() > 1000U);
  BOOST_TEST(extract_columns(cluster.get_output({"sinfo", "-hN", "-o", "%m %c %X"}), ' ', 0, {0, 1, 2}) == expected);
  const std::string log = cluster.read_log();
  for (const std::string_view line : split(log, '\n')) {
    BOOST_TEST(!(line.contains("error") && (line.contains("Node") || to_lowercase(line).contains("gres"))), line);
  }
  BOOST_TEST(cluster.run({"sbatch", "--test-only", "--gres=gpu:1", "--tmp=10G", "--wrap=true"}).status == 0);
}

BOOST_AUTO_TEST_CASE(slurmd_registers_with_line_generated_from_its_measurement) {
  TestDirectory directory;
  const std::string measurement = directory.write_file("measured", capture_output({.arguments = {"slurmd", "-C"}}));
  const std::string catalog =
      directory.write_file("types.json", R"([{"name": "here", "cpus": 4096, "memory": "4TiB"}])");
  std::string lines = run_generate(directory, {catalog, "--measured", measurement, "--margin", "0"});
  // The test cluster's only slurmd is named node1. Its default SlurmdParameters would skip the registration checks.
  for (std::size_t position = 0; (position = lines.find("here-1")) != std::string::npos;)
    lines.replace(position, 6, "node1");
  const TestCluster cluster(
      {.slurm_conf = lines + "SlurmctldParameters=node_reg_mem_percent=100\nSlurmdParameters=shutdown_on_reboot\n",
       .slurmd = true});
  BOOST_TEST(cluster.wait_for_end(cluster.submit({"--mem=0", "--exclusive", "--wrap=true"})) == "COMPLETED");
}

BOOST_AUTO_TEST_CASE(plan_counts_nodes_for_live_queue) {
  const TestCluster cluster({.slurm_conf = std::string(power_saving_conf) +
                                           "NodeName=small[1-9] CPUs=2 RealMemory=4000 State=CLOUD Features=old\n"
                                           "NodeName=large[1-9] CPUs=8 RealMemory=64000 State=CLOUD Features=new\n"
                                           "PartitionName=main Nodes=ALL Default=YES State=DOWN\n"});
  cluster.submit({"--array=1-4", "--mem=2000", "--time=60", "--wrap=true"});
  cluster.submit({"--mem=10", "--exclusive", "--time=60", "--wrap=true"});
  cluster.submit({"--nodes=2", "--mem=10", "--constraint=new", "--cpus-per-task=5", "--time=60", "--wrap=true"});
  cluster.submit({"--hold", "--mem=60000", "--wrap=true"});
  const std::string plan = cluster.get_output({"snugjob", "plan", "--format", "csv"});
  BOOST_TEST(contains_text(plan, "small[1-9],3\n"));
  BOOST_TEST(contains_text(plan, "large[1-9],2\n"));
}
