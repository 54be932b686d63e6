#include "accounting/lsb_acct_tail.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "accounting/lsb_acct.hpp"
#include "base/strings.hpp"
#include "os/file.hpp"

namespace snugjob {
namespace {

// cursor = fingerprint * cursor_offset_range + byte offset. The fingerprint is a hash of the file's first record, which
// distinguishes the file from its rotated predecessors and successors.
constexpr std::int64_t cursor_offset_range = std::int64_t{1} << 38;
constexpr std::uint64_t cursor_fingerprint_range = std::uint64_t{1} << 24;

class AccountingFile {
 public:
  explicit AccountingFile(std::string path)
      : path_(std::move(path)), file_(::open(path_.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (!file_) throw make_file_error(path_, "read");
    fingerprint_ =
        static_cast<std::int64_t>(hash_fnv1a(split_once(read_chunk(0, 256), '\n').first) % cursor_fingerprint_range);
  }

  [[nodiscard]] bool matches_cursor(std::int64_t cursor) const { return cursor / cursor_offset_range == fingerprint_; }

  // Returns the new cursor. Stops before an unterminated last line, which LSF is still writing.
  std::int64_t read_from(std::optional<std::int64_t> cursor, JobSink& sink) const {
    std::int64_t offset = cursor && matches_cursor(*cursor) ? *cursor % cursor_offset_range : 0;
    for (;;) {
      std::string text = read_chunk(offset, InputStream::max_line_length);
      text.resize(text.rfind('\n') + 1);
      if (text.empty()) return fingerprint_ * cursor_offset_range + offset;
      offset += std::ssize(text);
      InputStream input(path_, std::move(text));
      read_lsb_acct(input, sink);
    }
  }

 private:
  [[nodiscard]] std::string read_chunk(std::int64_t offset, std::int64_t max_bytes) const {
    std::string text(std::clamp<std::int64_t>(::lseek(file_.get(), 0, SEEK_END) - offset, 0, max_bytes), '\0');
    const ssize_t bytes_read = ::pread(file_.get(), text.data(), text.size(), offset);
    if (bytes_read < 0) throw make_file_error(path_, "read");
    text.resize(bytes_read);
    return text;
  }

  std::string path_;
  FileDescriptor file_;
  std::int64_t fingerprint_ = 0;
};

}  // namespace

std::int64_t follow_lsb_acct(const std::string& path, std::optional<std::int64_t> cursor, JobSink& sink) {
  const AccountingFile current(path);
  if (cursor && !current.matches_cursor(*cursor) && file_exists(path + ".1"))
    AccountingFile(path + ".1").read_from(cursor, sink);
  return current.read_from(cursor, sink);
}

}  // namespace snugjob
