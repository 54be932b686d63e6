#include "state/host_claims.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <format>
#include <memory>
#include <utility>

#include "base/strings.hpp"

namespace snugjob {
namespace {

constexpr std::string_view claim_file_prefix = "snugjob-claim.1.";  // the number is the format version
constexpr std::size_t claim_text_size = 256;
constexpr std::size_t max_host_claims = 1024;
constexpr std::int64_t max_claim_value = std::int64_t{1} << 46;  // sums over max_host_claims cannot overflow
constexpr mode_t claim_file_mode = 0644;
constexpr mode_t submitter_mode_bit = S_IXUSR;
constexpr auto run_state_names = std::to_array<std::string_view>({"delayed", "running", "paused"});

std::string format_claim_path_prefix(const std::string& directory, LsfJobId job) {
  return std::format("{}/{}{}.{}.", directory, claim_file_prefix, job.number, job.array_index);
}

std::int64_t get_integer_variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? std::max<std::int64_t>(0, parse_integer(value).value_or(0)) : 0;
}

// Only a write lock conflicts with a read lock, and only the file's owner can open it for writing.
bool has_write_lock(const FileDescriptor& file) {
  struct flock lock{.l_type = F_RDLCK, .l_whence = SEEK_SET};
  return ::fcntl(file.get(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

// O_NONBLOCK keeps a FIFO or a file lease from blocking open().
std::optional<HostClaim> read_claim_file(int directory, const char* name) {
  const FileDescriptor file(::openat(directory, name, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC));
  struct stat status{};
  // A writer locks its file before it writes, so an empty file may be unlocked and in use.
  if (!file || ::fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0) return {};
  if (!has_write_lock(file)) {
    if (status.st_uid == ::geteuid()) ::unlinkat(directory, name, 0);
    return {};
  }
  constexpr int max_attempts = 3;
  std::array<char, claim_text_size> text{};
  for (int attempt = 0; attempt < max_attempts && ::pread(file.get(), text.data(), text.size(), 0) > 0; ++attempt) {
    if (auto claim = parse_host_claim({text.data(), text.size()})) return claim;
  }
  return {};
}

}  // namespace

std::optional<LsfJobId> find_current_lsf_job() {
  const LsfJobId job{get_integer_variable("LSB_JOBID"), get_integer_variable("LSB_JOBINDEX")};
  return job.number > 0 ? std::optional(job) : std::nullopt;
}

std::string format_host_claim(const HostClaim& claim) {
  const lending::JobMemory& memory = claim.memory;
  std::string text =
      std::format("{} claim={} used={} lowered={:d} lifetime={} growing={:d} arrived={} updated={}",
                  run_state_names.at(std::to_underlying(memory.state)), std::min(memory.claim.value, max_claim_value),
                  memory.used.value, memory.is_lowered, std::to_underlying(memory.lifetime), memory.is_growing,
                  claim.arrival_time.count(), claim.update_time.count());
  text += std::format(" #{}", hash_fnv1a(text));
  text.resize(claim_text_size - 1, ' ');
  return text + '\n';
}

std::optional<HostClaim> parse_host_claim(std::string_view text) {
  const auto [prefix, checksum] = split_once(text, '#');
  const std::string_view body = trim(prefix);
  const std::vector<std::string_view> fields = split(body, ' ');
  const auto* const state = std::ranges::find(run_state_names, fields.front());
  if (trim(checksum) != std::to_string(hash_fnv1a(body)) || fields.size() != 8 || state == run_state_names.end())
    return {};
  const auto get_number = [&](std::size_t index, std::int64_t max_value = max_claim_value) {
    return std::clamp<std::int64_t>(parse_integer(split_once(fields[index], '=').second).value_or(0), 0, max_value);
  };
  using lending::Lifetime;
  return HostClaim{.memory = {.claim = {get_number(1)},
                              .used = {get_number(2)},
                              .is_lowered = get_number(3) != 0,
                              .lifetime = static_cast<Lifetime>(get_number(4, std::to_underlying(Lifetime::suspended))),
                              .state = static_cast<lending::RunState>(state - run_state_names.begin()),
                              .is_growing = get_number(5) != 0},
                   .arrival_time = std::chrono::milliseconds(get_number(6)),
                   .update_time = std::chrono::milliseconds(get_number(7))};
}

HostClaimFile::HostClaimFile(LsfJobId job, std::string directory) : job_(job), directory_(std::move(directory)) {
  create_file();
}

HostClaimFile::~HostClaimFile() { ::unlink(path_.c_str()); }

// The file is private until it is locked, because another user's read lock would prevent that.
void HostClaimFile::create_file() {
  path_ = format_claim_path_prefix(directory_, job_) + "XXXXXX";
  file_ = FileDescriptor(::mkostemp(path_.data(), O_CLOEXEC));
  struct flock lock{.l_type = F_WRLCK, .l_whence = SEEK_SET};
  if (!file_ || ::fcntl(file_.get(), F_OFD_SETLK, &lock) != 0 || ::fchmod(file_.get(), claim_file_mode) != 0)
    throw make_file_error(path_, "create");
}

void HostClaimFile::publish(HostClaim& claim) {
  struct stat status{};
  if (::fstat(file_.get(), &status) != 0 || status.st_nlink == 0) create_file();
  is_submitter_ = is_submitter_ || (status.st_mode & submitter_mode_bit) != 0;
  claim.file_name = path_.substr(directory_.size() + 1);
  const std::string text = format_host_claim(claim);
  if (::pwrite(file_.get(), text.data(), text.size(), 0) != std::ssize(text)) throw make_file_error(path_, "write");
}

std::vector<HostClaim> HostClaimFile::read_other_claims() const {
  const std::unique_ptr<DIR, int (*)(DIR*)> directory(::opendir(directory_.c_str()), ::closedir);
  if (!directory) throw make_file_error(directory_, "read");
  std::vector<HostClaim> claims;
  while (const dirent* const entry = ::readdir(directory.get())) {
    const std::string_view name = entry->d_name;
    if (!name.starts_with(claim_file_prefix) || path_.ends_with(name)) continue;
    auto claim = read_claim_file(::dirfd(directory.get()), entry->d_name);
    if (claim) claims.emplace_back(*std::move(claim)).file_name = name;
    if (claims.size() == max_host_claims) break;
  }
  return claims;
}

// Another user may have created a matching name as a link to one of this user's files.
void mark_submitter(LsfJobId job, const std::string& directory) {
  for (const std::string& path : expand_glob(format_claim_path_prefix(directory, job) + "*")) {
    const FileDescriptor file(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC));
    struct stat status{};
    if (file && ::fstat(file.get(), &status) == 0 && status.st_mode == (S_IFREG | claim_file_mode) &&
        status.st_nlink == 1)
      ::fchmod(file.get(), claim_file_mode | submitter_mode_bit);
  }
}

}  // namespace snugjob
