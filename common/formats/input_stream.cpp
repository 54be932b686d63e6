#include "formats/input_stream.hpp"

#include <iconv.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <format>

#include "base/strings.hpp"
#include "os/file.hpp"

namespace snugjob {
namespace {

constexpr unsigned input_block_size = 1 << 16;

}  // namespace

InputStream::InputStream(const std::string& path)
    : name_(path == "-" ? "standard input" : path),
      file_(path == "-" ? gzdopen(::dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rbe"), gzclose) {
  if (!file_) throw make_file_error(name_, "read");
  fill_buffer();
  detect_encoding();
}

InputStream::InputStream(std::string name, std::string text)
    : name_(std::move(name)), file_(nullptr, gzclose), buffer_(std::move(text)) {
  detect_encoding();
}

void InputStream::detect_encoding() {
  if (buffer_.starts_with("\xFF\xFE") || buffer_.starts_with("\xFE\xFF")) {
    void* const decoder = ::iconv_open("UTF-8", buffer_.front() == '\xFF' ? "UTF-16LE" : "UTF-16BE");
    if (reinterpret_cast<std::intptr_t>(decoder) == -1) throw make_file_error(name_, "convert from UTF-16");
    utf16_decoder_.reset(decoder, ::iconv_close);
    decode_utf16(0);
  }
  read_offset_ = buffer_.size() - strip_bom(buffer_).size();
}

// Replaces the bytes of buffer_ from `offset` on with their UTF-8 form, which is at most 1.5 times as long.
void InputStream::decode_utf16(std::size_t offset) {
  const bool is_end_of_input = !file_ || offset == buffer_.size();
  undecoded_bytes_.append(buffer_, offset);
  char* input = undecoded_bytes_.data();
  std::size_t input_size = undecoded_bytes_.size();
  std::size_t free_size = 2 * input_size;
  buffer_.resize(offset + free_size);
  char* output = &buffer_[offset];
  if (::iconv(utf16_decoder_.get(), &input, &input_size, &output, &free_size) == static_cast<std::size_t>(-1) &&
      (errno != EINVAL || is_end_of_input)) {
    throw InputError(name_, "the UTF-16 text is corrupt or truncated");
  }
  buffer_.resize(buffer_.size() - free_size);
  undecoded_bytes_.erase(0, undecoded_bytes_.size() - input_size);
}

bool InputStream::fill_buffer() {
  if (!file_) return false;
  buffer_.erase(0, std::exchange(read_offset_, 0));
  const std::size_t previous_size = buffer_.size();
  buffer_.resize(previous_size + input_block_size);
  const int byte_count = gzread(file_.get(), &buffer_[previous_size], input_block_size);
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) throw make_file_error(name_, "read");
  if (status != Z_OK) throw InputError(name_, "the gzip data is corrupt or truncated");
  buffer_.resize(previous_size + byte_count);
  if (utf16_decoder_) decode_utf16(previous_size);
  return byte_count > 0;
}

std::string_view InputStream::peek() {
  while (get_unread().size() < input_block_size && fill_buffer()) continue;
  return get_unread().substr(0, input_block_size);
}

std::optional<std::string_view> InputStream::read_line() {
  std::size_t end = get_unread().find('\n');
  while (end == std::string_view::npos) {
    const std::size_t search_offset = get_unread().size();
    if (search_offset > max_line_length)
      throw InputError(name_, line_number_ + 1, "the line is longer than the limit of 16 MiB");
    if (!fill_buffer()) break;
    end = get_unread().find('\n', search_offset);
  }
  if (get_unread().empty()) return {};
  std::string_view text = get_unread().substr(0, end);
  read_offset_ = std::min(buffer_.size(), read_offset_ + text.size() + 1);
  ++line_number_;
  if (text.ends_with('\r')) text.remove_suffix(1);
  return text;
}

std::string_view InputStream::read_block() {
  const std::string_view block = peek();
  read_offset_ += block.size();
  return block;
}

std::string InputStream::read_remaining(std::size_t max_bytes) {
  do {
    if (get_unread().size() > max_bytes)
      throw InputError(name_, std::format("input size exceeds the limit of {} MiB", max_bytes >> 20));
  } while (fill_buffer());
  buffer_.erase(0, std::exchange(read_offset_, 0));
  return std::exchange(buffer_, {});
}

}  // namespace snugjob
