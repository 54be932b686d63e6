#include "training/bundle.hpp"

#include <fcntl.h>
#include <sodium.h>
#include <sys/file.h>
#include <unistd.h>

#include <format>

#include "base/strings.hpp"
#include "http/http_client.hpp"
#include "os/file.hpp"
#include "state/state_directory.hpp"
#include "state/suspensions.hpp"
#include "training/publisher.hpp"

namespace snugjob {
namespace {

constexpr std::int64_t bundle_format_version = 1;
constexpr std::size_t max_bundle_bytes = std::size_t{4} << 30;

// Serialized as the line "snugjob-model FORMAT CREATED SIZE-OF-SUSPENSIONS", the two files, and a MAC of all of these.
struct ModelBundle {
  Seconds creation_time;
  std::string_view suspensions;
  std::string_view model;
};

// User keys are derived with the same keyed hash at another output length; BLAKE2b separates domains by length.
std::string compute_mac(std::string_view bytes, const ModelKey& secret) {
  std::string mac(crypto_generichash_BYTES, '\0');
  crypto_generichash(reinterpret_cast<unsigned char*>(mac.data()), mac.size(),
                     reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(),
                     reinterpret_cast<const unsigned char*>(&secret), sizeof secret);
  return mac;
}

std::string serialize_bundle(const ModelBundle& bundle, const ModelKey& secret) {
  std::string bytes = std::format("snugjob-model {} {} {}\n{}", bundle_format_version, bundle.creation_time.value,
                                  bundle.suspensions.size(), bundle.suspensions);
  bytes += bundle.model;
  return bytes += compute_mac(bytes, secret);
}

ModelBundle parse_bundle(std::string_view bytes, const ModelKey& secret, const std::string& source) {
  const std::string_view content =
      bytes.substr(0, bytes.size() - std::min<std::size_t>(bytes.size(), crypto_generichash_BYTES));
  const auto [first_line, files] = split_once(content, '\n');
  std::vector<std::string> header_fields = split_tokens(first_line.substr(0, 100));
  header_fields.resize(4);
  if (header_fields[0] != "snugjob-model") throw InputError(source, "not a file that `snugjob export` wrote");
  if (parse_integer(header_fields[1]) != bundle_format_version)
    throw InputError(source, std::format("format version {}; this release reads {}", sanitize_text(header_fields[1]),
                                         bundle_format_version));
  if (sodium_memcmp(compute_mac(content, secret).data(), content.data() + content.size(), crypto_generichash_BYTES) !=
      0)
    throw InputError(source, "MAC verification failed: the file is corrupt, or this host has a different model.secret");
  const auto suspensions_size = static_cast<std::size_t>(parse_integer(header_fields[3]).value_or(0));
  return {Seconds{parse_integer(header_fields[2]).value_or(0)}, files.substr(0, suspensions_size),
          files.substr(suspensions_size)};
}

ModelKey read_shared_secret(const Config& config, std::string_view missing_hint) {
  const std::string path = StateDirectory(config.state_dir).get_secret_path();
  if (const auto secret = ModelKey::read(path)) return *secret;
  if (file_exists(path)) throw make_file_error(path, "read");
  throw InputError(path, std::format("missing; {}", missing_hint));
}

std::string read_file_or_empty(const std::string& path) {
  return file_exists(path) ? read_file(path, max_bundle_bytes) : "";
}

bool write_if_changed(const std::string& path, std::string_view content) {
  if (read_file_or_empty(path) == content) return false;
  write_file_atomically(path, content);
  return true;
}

// Returns nullopt if the local model is missing, invalid or encrypted with another secret.
std::optional<Seconds> read_local_creation_time(const Config& config, const ModelKey& secret) {
  try {
    const ModelHeader header = ModelTable(config.state_dir).header();
    return header.secret_fingerprint == compute_secret_fingerprint(secret)
               ? std::optional(Seconds{header.creation_time})
               : std::nullopt;
  } catch (const InputError&) {
    return {};
  }
}

// Opens the model in a staging directory before it is installed, because it may have a newer format version.
UidTable stage_and_verify_model(const std::string& directory, std::string_view model, const ModelKey& secret) {
  write_file_atomically(StateDirectory(directory).get_model_path(), model);
  ModelTable table(directory);
  table.for_each_row([](std::int64_t, std::string_view) {});
  return parse_uid_table(table.read_decrypted_row(uid_table_row_id, secret));
}

}  // namespace

TransferResult export_model(const Config& config) {
  const std::string& path = config.distribution.file;
  if (path.empty()) throw InputError("distribution.file is not set; set it to a file that the web server serves");
  const Seconds creation_time{ModelTable(config.state_dir).header().creation_time};
  const ModelKey secret = read_shared_secret(config, "`snugjob sync` creates it");
  const std::string suspensions = read_file_or_empty(StateDirectory(config.state_dir).get_suspensions_path());
  const std::string bundle = serialize_bundle(
      {creation_time, suspensions, read_file(StateDirectory(config.state_dir).get_model_path(), max_bundle_bytes)},
      secret);
  return {path, creation_time, write_if_changed(path, bundle)};
}

TransferResult pull_model(const Config& config) {
  const auto& [file, url, ca_file] = config.distribution;
  if (url.empty())
    throw InputError("distribution.url is not set; set it to the URL of the file that `snugjob export` writes");
  const ModelKey secret = read_shared_secret(config, "copy it once from the host that runs `snugjob sync`");
  const std::string bytes =
      fetch_url(url, {.timeout = std::chrono::minutes(10), .max_response_bytes = max_bundle_bytes, .ca_file = ca_file});
  const ModelBundle bundle = parse_bundle(bytes, secret, redact_url(url));

  const std::string incoming_directory = StateDirectory(config.state_dir).get_incoming_directory();
  create_directory(incoming_directory, 0700);
  const FileDescriptor lock(::open(incoming_directory.c_str(), O_RDONLY | O_CLOEXEC));
  if (::flock(lock.get(), LOCK_EX) != 0) throw make_file_error(incoming_directory, "lock");
  if (read_local_creation_time(config, secret) > bundle.creation_time)
    throw InputError(redact_url(url), "the downloaded model is older than this host's model, which is kept");

  load_or_create_secret(config);  // creates the keys directory
  set_secret_owner(config);
  for (const auto& [user, uid] : stage_and_verify_model(incoming_directory, bundle.model, secret))
    install_user_key(config.state_dir, user, secret.derive_user_key(user));
  const std::string suspensions = StateDirectory(config.state_dir).get_suspensions_path();
  bundle.suspensions.empty() ? static_cast<void>(::unlink(suspensions.c_str()))
                             : static_cast<void>(write_if_changed(suspensions, bundle.suspensions));

  const std::string path = StateDirectory(config.state_dir).get_model_path();
  const bool changed = read_file_or_empty(path) != bundle.model;
  changed ? replace_file(StateDirectory(incoming_directory).get_model_path(), path)
          : static_cast<void>(::unlink(StateDirectory(incoming_directory).get_model_path().c_str()));
  return {path, bundle.creation_time, changed};
}

}  // namespace snugjob
