#include "guard/node/job_table.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <format>
#include <span>
#include <system_error>

#include "os/file.hpp"

namespace snugjob::guard {
namespace {

// Priority inheritance keeps a descheduled slurmstepd from delaying the arbiter.
void initialize_shared_mutex(pthread_mutex_t& mutex) {
  pthread_mutexattr_t attributes;
  ::pthread_mutexattr_init(&attributes);
  ::pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  ::pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  ::pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
  ::pthread_mutex_init(&mutex, &attributes);
  ::pthread_mutexattr_destroy(&attributes);
}

// A process that died with the lock leaves usable state, as the arbiter reapplies each job's state in every update.
void lock_shared_mutex(pthread_mutex_t& mutex) {
  int error = ::pthread_mutex_lock(&mutex);
  if (error == EOWNERDEAD) error = ::pthread_mutex_consistent(&mutex);
  if (error != 0) throw SystemError("cannot lock the job table: " + std::generic_category().message(error));
}

Path get_submitter_flag_path(const Path& directory, std::uint32_t job_id) {
  return directory / std::format("{}.submitter", job_id);
}

}  // namespace

void Wakeup::initialize() { ::sem_init(&semaphore_, 1, 0); }

void Wakeup::notify() {
  if (int count = 0; ::sem_getvalue(&semaphore_, &count) == 0 && count == 0) ::sem_post(&semaphore_);
}

void Wakeup::wait_for(Clock::duration timeout) {
  const std::int64_t nanoseconds = std::chrono::nanoseconds((Clock::now() + timeout).time_since_epoch()).count();
  const timespec deadline{nanoseconds / std::nano::den, nanoseconds % std::nano::den};
  ::sem_clockwait(&semaphore_, CLOCK_MONOTONIC, &deadline);
}

void StoredPath::set(const Path& path) {
  if (path.native().size() >= characters_.size())
    throw InputError(path, std::format("the path is longer than {} bytes", characters_.size() - 1));
  characters_ = {};
  std::ranges::copy(path.native(), characters_.begin());
}

struct JobTable::SharedState {
  bool is_initialized;
  pthread_mutex_t mutex;
  pthread_mutex_t arbiter_mutex;
  Wakeup arbiter_wakeup;
  NodeEntry node;
  std::size_t entry_count;  // the entries from here on have never been used
  std::array<Wakeup, max_jobs> job_wakeups;
  std::array<JobEntry, max_jobs> jobs;
};

JobTable::JobTable(Path directory) : directory_(std::move(directory)) {
  snugjob::create_directory(directory_, 0711);
  const Path path = directory_ / "jobs";
  const FileDescriptor file(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
  if (!file || ::flock(file.get(), LOCK_EX) != 0) throw make_file_error(path, "open");
  // A write to an unallocated page would raise SIGBUS if /run is full.
  errno = ::lseek(file.get(), 0, SEEK_END) == sizeof(SharedState)
              ? 0
              : ::posix_fallocate(file.get(), 0, sizeof(SharedState));
  if (errno != 0) throw make_file_error(path, "allocate");
  void* const address = ::mmap(nullptr, sizeof(SharedState), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (address == MAP_FAILED) throw make_file_error(path, "map");
  ::madvise(address, sizeof(SharedState), MADV_DONTFORK);
  state_ = static_cast<SharedState*>(address);
  if (!state_->is_initialized) {
    initialize_shared_mutex(state_->mutex);
    initialize_shared_mutex(state_->arbiter_mutex);
    state_->arbiter_wakeup.initialize();
    for (Wakeup& wakeup : state_->job_wakeups) wakeup.initialize();
    state_->is_initialized = true;
  }
  // The mapping keeps the file open, so closing the descriptor would not release the lock.
  ::flock(file.get(), LOCK_UN);
}

void JobTable::lock() { lock_shared_mutex(state_->mutex); }
void JobTable::unlock() { ::pthread_mutex_unlock(&state_->mutex); }
void JobTable::acquire_arbiter_role() { lock_shared_mutex(state_->arbiter_mutex); }

NodeEntry& JobTable::get_node() { return state_->node; }
Wakeup& JobTable::get_arbiter_wakeup() { return state_->arbiter_wakeup; }
Wakeup& JobTable::get_job_wakeup(const JobEntry& job) { return state_->job_wakeups.at(&job - state_->jobs.data()); }

JobEntry* JobTable::find_job(std::uint32_t job_id) {
  const auto jobs = std::span(state_->jobs).first(state_->entry_count);
  const auto job = std::ranges::find(jobs, job_id, &JobEntry::job_id);
  return job != jobs.end() ? &*job : nullptr;
}

std::vector<JobEntry*> JobTable::list_jobs() {
  std::vector<JobEntry*> jobs;
  for (JobEntry& job : std::span(state_->jobs).first(state_->entry_count)) {
    if (job.job_id != 0) jobs.push_back(&job);
  }
  std::ranges::sort(jobs, {}, &JobEntry::arrival_time);
  return jobs;
}

JobEntry& JobTable::add_job(std::uint32_t job_id) {
  JobEntry* job = find_job(0);
  if (job == nullptr && state_->entry_count == max_jobs)
    throw SystemError(directory_, std::format("the node has more than {} jobs", max_jobs));
  if (job == nullptr) job = &state_->jobs.at(state_->entry_count++);
  const Clock::time_point now = Clock::now();
  return *job = {.job_id = job_id, .arrival_time = now, .state_time = now};
}

void JobTable::remove_job(JobEntry& job) {
  ::unlink(get_submitter_flag_path(directory_, job.job_id).c_str());
  job.job_id = 0;
}

// The flag is the mode of a socket node, in which its owner cannot store data.
void JobTable::create_submitter_flag(std::uint32_t job_id, uid_t owner) const {
  const Path path = get_submitter_flag_path(directory_, job_id);
  ::unlink(path.c_str());
  if (::mknod(path.c_str(), S_IFSOCK, 0) != 0) throw make_file_error(path, "create");
  change_owner(path, owner);
}

bool JobTable::has_submitted_jobs(std::uint32_t job_id) const {
  struct stat status{};
  return ::lstat(get_submitter_flag_path(directory_, job_id).c_str(), &status) == 0 && (status.st_mode & S_IRUSR) != 0;
}

void JobTable::set_submitter_flag(std::uint32_t job_id, const Path& directory) {
  ::chmod(get_submitter_flag_path(directory, job_id).c_str(), S_IRUSR);
}

}  // namespace snugjob::guard
