// Times each command as a whole process, on a synthetic input and on one ten times as large.
//
//   bench_commands AWS_LISTING [PART_OF_A_TITLE]
#include <unistd.h>

#include <format>

#include "core/annotations/stamp.hpp"
#include "decision_log/entry.hpp"
#include "decision_log/log_files.hpp"
#include "os/user.hpp"
#include "state/state_directory.hpp"
#include "support/fake_http_server.hpp"
#include "synthetic_queue.hpp"
#include "timing.hpp"

namespace snugjob::testing {
namespace {

enum class NodeLayout { in_ranges, one_per_line };

std::string make_synthetic_slurm_conf(std::int64_t nodes, NodeLayout layout) {
  std::string text = "ClusterName=bench\nSelectType=select/cons_tres\nSelectTypeParameters=CR_Core_Memory\n";
  const std::int64_t nodes_per_line = layout == NodeLayout::in_ranges ? 100 : 1;
  for (std::int64_t first = 0, line = 0; first < nodes; first += nodes_per_line, ++line) {
    text += std::format(
        "NodeName={} Sockets=2 CoresPerSocket={} ThreadsPerCore=2 RealMemory={} TmpDisk=900000 Features=rack{},{}{}\n",
        nodes_per_line > 1 ? std::format("n[{:05}-{:05}]", first, first + nodes_per_line - 1)
                           : std::format("n{:05}", first),
        8 + line % 5 * 8, (64'000 << line % 4) + line, first / 100, line % 2 == 0 ? "amd" : "intel",
        line % 8 == 0 ? " Gres=gpu:a100:4" : "");
  }
  text += "PartitionName=main Nodes=ALL Default=YES MaxTime=7-0\n";
  for (std::int64_t part = 0; part < 10; ++part) {
    text += std::format("PartitionName=part{} Nodes=n[{:05}-{:05}] MaxTime=1-0\n", part, part * nodes / 10,
                        (part + 1) * nodes / 10 - 1);
  }
  return text;
}

struct BenchSite : SyntheticSite {
  BenchSite() {
    write_config();
    write_file("slurm.conf", make_synthetic_slurm_conf(10'000, NodeLayout::in_ranges));
  }

  void write_config(const std::string& url = "http://127.0.0.1/") {
    write_file("snugjob.json",
               std::format(R"({{"state_dir": "state", "slurm_conf": "slurm.conf", "memory": {{"guard": true}},
                                          "distribution": {{"file": "bundle", "url": "{}"}}}})",
                           url));
  }

  // All are open to resizing, and one in a hundred fits no node.
  void fill_queue(std::int64_t jobs) {
    std::string queue;
    for (std::int64_t number = 0; number < jobs; ++number) {
      FinishedJob job = make_synthetic_job(1'000'000 + number);
      const MiB requested = number % 100 == 0 ? gibibytes(900 + number / 100) : gibibytes(16);
      job.requested_memory = requested;
      const Stamp stamp{.requested_memory = MemoryRequest{requested}, .limit_mode = LimitMode::lend, .resizable = true};
      queue += format_queue_row(make_pending_row(job, set_stamp("", stamp)));
    }
    write_file("queue.txt", queue);
  }
};

Cost measure_explain_submission(BenchSite& site, std::int64_t nodes, NodeLayout layout, bool fits) {
  const std::string file = site.write_file("slurm.conf", make_synthetic_slurm_conf(nodes, layout));
  return site.measure_command(
      {"explain", "--slurm-conf", file, "--", "sbatch", "-c16", fits ? "--mem=32G" : "--mem=300G", "--gres=gpu:1",
       "--constraint=amd", "--time=60", "--wrap=true"},
      fits ? 0 : 1);
}

// The job is the oldest in its owner's decision log, and the scheduler has forgotten it.
Cost measure_explain_job(BenchSite& site, std::int64_t lines) {
  site.fill_history(0, 1);
  std::string log;
  for (std::int64_t number = 0; number < lines; ++number) {
    const std::string line =
        format_log_entry(make_decision_event({.identity = make_synthetic_job(number).identity}, {}, ::getuid()));
    log += std::format(R"({{"job":"{}",{})", number + 1, line.substr(1));
  }
  write_file_atomically(StateDirectory(site.get_path("state")).get_user_log_path(::getuid()), log);
  return site.measure_command({"explain", "1"});
}

Cost measure_generate(BenchSite& site, std::int64_t types) {
  Json::Value root;
  for (int number = 0; number < types; ++number) {
    Json::Value& type = root["InstanceTypes"].append(Json::objectValue);
    type["InstanceType"] = std::format("m{}.{}xlarge", number / 16, 1 + number % 16);
    type["VCpuInfo"]["DefaultVCpus"] = 4 * (1 + number % 16);
    type["MemoryInfo"]["SizeInMiB"] = 16384 * (1 + number % 16);
  }
  return site.measure_command({"generate", site.write_file("listing.json", to_json_text(root))});
}

Cost measure_generate_distinct(BenchSite& site, std::int64_t types) {
  Json::Value root;
  for (int number = 0; number < types; ++number) {
    Json::Value& type = root["InstanceTypes"].append(Json::objectValue);
    type["InstanceType"] = std::format("m{}.large", number);
    type["VCpuInfo"]["DefaultVCpus"] = 2 + 2 * (number % 96);
    type["MemoryInfo"]["SizeInMiB"] = 1024 * (1 + number / 8);
  }
  return site.measure_command({"generate", site.write_file("listing.json", to_json_text(root))});
}

// Thousands of such jobs follow one another on a node.
Cost measure_plan_tiny_jobs(BenchSite& site, std::int64_t jobs) {
  site.write_file("snugjob.json", make_priced_types_json());
  std::string table = "seconds,memory_mib,cpus\n";
  for (std::int64_t job = 0; job < jobs; ++job) table += std::format("{},{},1\n", 1 + job % 3, 10 + job % 97);
  return site.measure_command({"plan", "--jobs", site.write_file("jobs.csv", table)});
}

Cost measure_plan_node_lines(BenchSite& site, std::int64_t nodes) {
  site.write_file("slurm.conf", make_synthetic_slurm_conf(nodes, NodeLayout::one_per_line));
  return site.measure_command(
      {"plan", "--jobs", site.write_file("jobs.csv", make_mixed_queue_csv(10 * nodes, false, 99))});
}

Cost measure_export(BenchSite& site, std::int64_t classes) {
  site.fill_history(3 * classes, classes);
  return measure_median_cost([&] {
    std::filesystem::remove(site.get_path("bundle"));
    return site.make_command({"export"});
  });
}

Cost measure_pull(BenchSite& site, std::int64_t classes) {
  site.fill_history(3 * classes, classes);
  capture_output(site.make_command({"export"}));
  const std::string response = make_http_response("200 OK", read_file(site.get_path("bundle")));
  std::optional<FakeHttpServer> server;
  return measure_median_cost([&] {
    std::filesystem::remove(site.get_path("state/model.sqlite"));
    site.write_config(server.emplace(std::vector{response}).url);
    return site.make_command({"pull"});
  });
}

struct Case {
  std::string_view title;  // with a placeholder for the larger size
  std::int64_t size;
  Cost (*measure)(BenchSite&, std::int64_t size);
};

constexpr Case cases[] = {
    {"explain, {} nodes in ranges, accepted", 10'000,
     [](BenchSite& site, std::int64_t size) {
       return measure_explain_submission(site, size, NodeLayout::in_ranges, true);
     }},
    {"explain, {} nodes in ranges, rejected", 10'000,
     [](BenchSite& site, std::int64_t size) {
       return measure_explain_submission(site, size, NodeLayout::in_ranges, false);
     }},
    {"explain, {} nodes that all differ, accepted", 10'000,
     [](BenchSite& site, std::int64_t size) {
       return measure_explain_submission(site, size, NodeLayout::one_per_line, true);
     }},
    {"explain, {} nodes that all differ, rejected", 10'000,
     [](BenchSite& site, std::int64_t size) {
       return measure_explain_submission(site, size, NodeLayout::one_per_line, false);
     }},
    {"explain JOBID, a decision log of {} jobs", 50'000, measure_explain_job},
    {"generate, {} types", 10'000, measure_generate},
    {"generate, {} types that all differ", 50'000, measure_generate_distinct},
    {"plan, {} tiny jobs", 100'000, measure_plan_tiny_jobs},
    {"plan, {} nodes that all differ, and ten jobs for each", 5'000, measure_plan_node_lines},
    {"init, {} nodes that all differ", 10'000,
     [](BenchSite& site, std::int64_t size) {
       const std::string file =
           site.write_file("slurm.conf", make_synthetic_slurm_conf(size, NodeLayout::one_per_line));
       return site.measure_command({"init", "--print", "--slurm-conf", file});
     }},
    {"check, {} nodes that all differ, and ten classes for each", 10'000,
     [](BenchSite& site, std::int64_t size) {
       site.write_file("slurm.conf", make_synthetic_slurm_conf(size, NodeLayout::one_per_line));
       site.fill_history(30 * size, 10 * size);
       return site.measure_command({"check"}, 1);  // the guard is not installed
     }},
    {"audit, {} pending jobs", 100'000,
     [](BenchSite& site, std::int64_t size) {
       site.fill_queue(size);
       return site.measure_command({"audit"});
     }},
    {"sync, {} pending jobs", 100'000,
     [](BenchSite& site, std::int64_t size) {
       site.fill_history(100'000, 10'000);
       site.fill_queue(size);
       capture_output(site.make_command({"sync"}));
       return site.measure_command({"sync"});
     }},
    {"plan, {} pending jobs", 100'000,
     [](BenchSite& site, std::int64_t size) {
       site.fill_history(100'000, 10'000);
       site.fill_queue(size);
       return site.measure_command({"plan"});
     }},
    {"plan, a table of {} jobs", 1'000'000,
     [](BenchSite& site, std::int64_t size) {
       site.write_file("snugjob.json", make_priced_types_json());
       return site.measure_command(
           {"plan", "--jobs", site.write_file("jobs.csv", make_mixed_queue_csv(size, false, 99))});
     }},
    {"replay, {} jobs", 1'000'000,
     [](BenchSite& site, std::int64_t size) {
       return site.measure_command({"replay", site.write_file("sacct.txt", make_synthetic_sacct(0, size, size / 100))});
     }},
    {"report, {} jobs", 1'000'000,
     [](BenchSite& site, std::int64_t size) {
       site.fill_history(size, size / 100);
       return site.measure_command({"report", "--html", site.get_path("report.html")});
     }},
    {"export, {} classes", 200'000, measure_export},
    {"pull, {} classes", 200'000, measure_pull},
};

void time_commands(const std::string& aws_listing, std::string_view title_filter) {
  print_cost_header("--version", "the command");
  const SyntheticSite idle;
  print_costs("generate, the AWS listing", idle.measure_command({"--version"}),
              idle.measure_command({"generate", aws_listing}));
  print_cost_header("a tenth of the input", "all");
  for (const auto& [title, size, measure] : cases) {
    if (!title.contains(title_filter)) continue;
    BenchSite small, large;
    print_costs(std::vformat(title, std::make_format_args(size)), measure(small, size / 10), measure(large, size));
  }
}

}  // namespace
}  // namespace snugjob::testing

int main(int argc, char** argv) try {
  if (argc < 2) throw snugjob::InputError("usage: bench_commands AWS_LISTING [PART_OF_A_TITLE]");
  snugjob::testing::time_commands(argv[1], argc > 2 ? argv[2] : "");
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
