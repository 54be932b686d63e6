// The claims of the LSF jobs on this host: one file for each job, which the job's starter writes and all others read.
//
// The files are directly in a sticky, world-writable directory, so no user can remove or block another's. Any user can
// write any claim, so readers bound every value. A claim counts while its writer holds a lock on the file.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/lending/policy.hpp"
#include "os/file.hpp"

namespace snugjob {

inline constexpr const char* host_claims_directory = "/dev/shm";

struct LsfJobId {
  std::int64_t number = 0;
  std::int64_t array_index = 0;  // 0 if the job is no array element
};

// Returns the job that this process belongs to, from LSB_JOBID and LSB_JOBINDEX.
std::optional<LsfJobId> find_current_lsf_job();

struct HostClaim {
  lending::JobMemory memory;               // without `persistent` and `is_overdue`
  std::chrono::milliseconds arrival_time;  // on the steady clock, which all processes of a host share
  std::chrono::milliseconds update_time;
  std::string file_name;  // not part of the text; orders claims with the same arrival_time
};

// The text has a fixed size, so that one write replaces it, and a checksum that reveals a read during that write.
std::string format_host_claim(const HostClaim& claim);
std::optional<HostClaim> parse_host_claim(std::string_view text);

// This process's claim. The destructor removes the file.
class HostClaimFile {
 public:
  explicit HostClaimFile(LsfJobId job, std::string directory = host_claims_directory);
  HostClaimFile(const HostClaimFile&) = delete;
  HostClaimFile& operator=(const HostClaimFile&) = delete;
  ~HostClaimFile();

  // Sets claim.file_name. Recreates the file if it was removed, as by systemd-logind's RemoveIPC. Throws SystemError.
  void publish(HostClaim& claim);

  // Returns the other valid claims, and removes this user's files whose writers have died.
  [[nodiscard]] std::vector<HostClaim> read_other_claims() const;

  // Whether mark_submitter() was called for the job, as of the last publish().
  [[nodiscard]] bool is_submitter() const { return is_submitter_; }

 private:
  void create_file();

  LsfJobId job_;
  std::string directory_;
  std::string path_;
  FileDescriptor file_;
  bool is_submitter_ = false;
};

// Records in the claim file of `job`, if it has one, that the job has submitted another, which it may wait for.
void mark_submitter(LsfJobId job, const std::string& directory = host_claims_directory);

}  // namespace snugjob
