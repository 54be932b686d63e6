#include "setup/slurm_version.hpp"

#include <elf.h>
#include <format>

#include "base/bytes.hpp"
#include "base/strings.hpp"
#include "os/file.hpp"
#include "os/process.hpp"

namespace snugjob {
namespace {

// Slurm runs only on 64-bit hosts, and loads only plugins of the host's own byte order.
class SharedObject {
 public:
  explicit SharedObject(const std::string& path) : path_(path), bytes_(read_file(path, std::size_t{1} << 30)) {
    if (!bytes_.starts_with(ELFMAG) || read_value<char>(EI_CLASS) != ELFCLASS64) throw make_format_error();
  }

  [[nodiscard]] std::optional<Elf64_Sym> find_exported_symbol(std::string_view name) const {
    for (std::size_t index = 0; index < read_value<Elf64_Ehdr>(0).e_shnum; ++index) {
      const Elf64_Shdr table = read_section_header(index);
      for (std::size_t offset = 0; table.sh_type == SHT_DYNSYM && offset < table.sh_size; offset += sizeof(Elf64_Sym)) {
        const auto symbol = read_value<Elf64_Sym>(table.sh_offset + offset);
        if (read_string(read_section_header(table.sh_link).sh_offset + symbol.st_name) == name) return symbol;
      }
    }
    return {};
  }

  // Returns nullopt for a variable that is initialised at run time.
  [[nodiscard]] std::optional<std::uint32_t> read_exported_uint32(std::string_view name) const {
    const auto symbol = find_exported_symbol(name);
    if (!symbol) throw make_format_error();
    const Elf64_Shdr section = read_section_header(symbol->st_shndx);
    if (section.sh_type == SHT_NOBITS) return {};
    return read_value<std::uint32_t>(section.sh_offset + symbol->st_value - section.sh_addr);
  }

 private:
  [[nodiscard]] InputError make_format_error() const { return {path_, "not a Slurm plugin, or truncated"}; }

  template <typename Value>
  [[nodiscard]] Value read_value(std::size_t offset) const {
    const auto value =
        read_object_bytes<Value>(std::string_view(bytes_).substr(std::min(offset, bytes_.size()), sizeof(Value)));
    if (!value) throw make_format_error();
    return *value;
  }

  [[nodiscard]] std::string_view read_string(std::size_t offset) const {
    return &bytes_[std::min(offset, bytes_.size())];
  }

  [[nodiscard]] Elf64_Shdr read_section_header(std::size_t index) const {
    return read_value<Elf64_Shdr>(read_value<Elf64_Ehdr>(0).e_shoff + index * sizeof(Elf64_Shdr));
  }

  std::string path_;
  std::string bytes_;
};

}  // namespace

std::string to_string(SlurmVersion version) {
  return std::format("{}.{}", format_series(version), version.number & 0xff);
}

std::string format_series(SlurmVersion version) {
  return std::format("{}.{:02}", version.number >> 16, version.get_series() & 0xff);
}

SlurmVersion query_daemon_version(const std::string& program, const std::string& slurm_conf) {
  const std::string output = capture_output({{program, "-V"}, {"SLURM_CONF=" + slurm_conf}});  // "slurm 24.11.5-0rc1"
  std::vector<std::string> parts = split_tokens(split_once(output, ' ').second, ".-\n");
  parts.resize(3);
  SlurmVersion version;
  for (const std::string& part : parts) {
    const auto number = parse_integer(part);
    if (!number)
      throw SchedulerError(program, std::format("expected a version from -V, got \"{}\"", sanitize_text(trim(output))));
    version.number = version.number << 8 | static_cast<std::uint8_t>(*number);
  }
  return version;
}

std::optional<SlurmVersion> read_plugin_version(const std::string& path) {
  const SharedObject plugin(path);
  // The guard sets plugin_version when it is loaded, and exports the version of its headers under another name.
  constexpr std::string_view build_version_name = "snugjob_build_version";
  return plugin
      .read_exported_uint32(plugin.find_exported_symbol(build_version_name) ? build_version_name : "plugin_version")
      .transform([](std::uint32_t number) { return SlurmVersion{number}; });
}

}  // namespace snugjob
