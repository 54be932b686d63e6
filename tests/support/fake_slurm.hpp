// Synthetic accounting data, and fake Slurm commands that serve it, for tests too large for a real cluster.
#pragma once

#include <chrono>
#include <filesystem>
#include <format>
#include <map>
#include <string>

#include "accounting/sacct/table.hpp"
#include "base/strings.hpp"
#include "support/test_directory.hpp"

namespace snugjob::testing {

// Returns a deterministic job. Jobs start 1 s apart, and are spread over `class_count` classes, 50 per user.
inline FinishedJob make_synthetic_job(std::int64_t number, std::int64_t class_count = 10'000) {
  const auto draw_integer = [&](std::string_view salt, std::int64_t bound) {
    return static_cast<std::int64_t>((hash_fnv1a(salt, hash_fnv1a(std::to_string(number))) >> 8) % bound);
  };
  const std::int64_t class_index = draw_integer("class", class_count);
  const std::string step{static_cast<char>('A' + class_index % 50 / 26),
                         static_cast<char>('A' + class_index % 50 % 26)};
  const double start = 1.7e9 + static_cast<double>(number);
  return {
      .id = std::to_string(number + 1),
      .identity = {std::format("user{}", class_index / 50), std::format("nf-ALIGN_{}_(sample{})", step, number % 97)},
      .account = "lab",
      .partition = "main",
      .submit_time = start - 5,
      .start_time = start,
      .end_time = start + 60 + static_cast<double>(draw_integer("time", 3000)),
      .requested_cpus = Cpus{4},
      .requested_memory = MiB{16384},
      .mean_cpus = 1,
      .peak_memory = MiB{500 + class_index % 40 * 100 + draw_integer("peak", 300)}};
}

// Formats `count` synthetic jobs from number `first` as `sacct -P` output in sacct_format, each with its batch step.
inline std::string make_synthetic_sacct(std::int64_t first, std::int64_t count, std::int64_t class_count = 10'000) {
  std::string text = join(split_tokens(sacct_format, ","), "|") + "\n";
  const auto format_timestamp = [](double time) {
    return std::format("{:%FT%T}", std::chrono::sys_seconds(std::chrono::seconds(static_cast<std::time_t>(time))));
  };
  for (std::int64_t number = first; number < first + count; ++number) {
    const FinishedJob job = make_synthetic_job(number, class_count);
    const auto seconds = static_cast<std::int64_t>(job.end_time - job.start_time);
    const std::string times = std::format("{}||{}||{}|{}", format_timestamp(job.submit_time),
                                          format_timestamp(job.start_time), format_timestamp(job.end_time), seconds);
    text += std::format(
        "{0}|{0}|{1}|{2}|lab|main|COMPLETED|{3}|240|4|1||16G||{4:02}:{5:02}.125|billing=4,cpu=4,mem=16G,node=1|\n"
        "{0}.batch|{0}.batch|batch||lab||COMPLETED|{3}||4|1|1||{6}K|{4:02}:{5:02}.125|cpu=4,mem=16G,node=1|"
        "cpu=00:{4:02}:{5:02},energy=0,fs/disk=4115,mem={6}K,pages=0,vmem={6}K\n",
        job.id, job.identity.name, job.identity.user, times, seconds / 60, seconds % 60,
        job.peak_memory.value_or(MiB{}).value * 1024);
  }
  return text;
}

using QueueRow = std::map<std::string, std::string>;  // keyed by squeue field name

// Formats `row` for queue.txt. Cells may contain any printable text and newlines.
inline std::string format_queue_row(const QueueRow& row) {
  std::string text;
  for (const auto& [field, cell] : row) text += std::format("{}\037{}\037", field, cell);
  return text + "\036";
}

inline QueueRow make_pending_row(const FinishedJob& job, const std::string& annotations = "") {
  const std::int64_t memory = job.requested_memory.value_or(MiB{}).value;
  return {{"JobArrayId", job.id},
          {"JobId", job.id},
          {"State", "PENDING"},
          {"UserName", job.identity.user},
          {"Name", job.identity.name},
          {"admin_comment", annotations},
          {"SubmitTime", std::format("{:.0f}", job.submit_time)},
          {"BatchFlag", "1"},
          {"Requeue", "1"},
          {"Partition", job.partition},
          {"MinMemory", std::format("{}M", memory)},
          {"tres-alloc", std::format("cpu=1,mem={}M,node=1", memory)}};
}

// Fake squeue, scontrol and sacct, which serve queue.txt and sacct.txt. Both initially contain no jobs.
struct FakeSlurm : TestDirectory {
  FakeSlurm() {
    write_file("squeue.awk", R"(
      BEGIN {
        RS = "\036"; FS = "\037"
        if (sub(/.*--jobs=/, "", options)) for (i = split(options, id, ","); i > 0; --i) selected[id[i]] = has_filter = 1
        for (i = field_count = split(ENVIRON["SQUEUE_FORMAT2"], name, ","); i > 0; --i) {
          split(name[i], part, ":0"); name[i] = part[1]; delimiter[i] = part[2]
        }
      }
      {
        if (has_filter && !(match($0, /JobArrayId\037[0-9]+/) && substr($0, RSTART + 11, RLENGTH - 11) in selected)) next
        split("", cell)
        for (i = 1; i < NF; i += 2) cell[$i] = $(i + 1)
        for (i = 1; i <= field_count; ++i) printf "%s%s", cell[name[i]], delimiter[i]
        print ""
      })");
    write_file("queue.txt", "");
    write_file("sacct.txt", make_synthetic_sacct(0, 0));
    const std::pair<const char*, const char*> commands[] = {
        {"bin/squeue", R"(exec awk -v options="$*" -f squeue.awk queue.txt)"},
        {"bin/scontrol", "echo 'AccountingStorageType = accounting_storage/slurmdbd'"},
        {"bin/sacct", "exec cat sacct.txt"}};
    for (const auto& [name, line] : commands) {
      std::filesystem::permissions(write_file(name, std::format("#!/bin/sh\ncd \"${{0%/*}}/..\"\n{}\n", line)),
                                   std::filesystem::perms::owner_all);
    }
  }

  [[nodiscard]] Process make_command(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {get_build_path("bin/snugjob"), "--config", get_path("snugjob.json")});
    return {.arguments = std::move(arguments),
            .environment = {std::format("PATH={}:/usr/bin:/bin", get_path("bin")), "TZ=UTC"}};
  }
};

}  // namespace snugjob::testing
