#include "generate/generate.hpp"

#include <algorithm>

#include "base/strings.hpp"
#include "os/file.hpp"
#include "os/process.hpp"

namespace snugjob::provision {
namespace {

std::string format_node_groups(const std::vector<NodeGroup>& groups, const GenerateSettings& settings) {
  if (settings.format == "gres") return format_gres_conf(groups, settings.naming);
  if (settings.format == "lsf") return format_lsf_templates(groups);
  if (settings.format == "csv") return format_groups_csv(groups);
  if (settings.format == "json") return format_groups_json(groups);
  return format_slurm_conf(groups, settings.naming, settings.node);
}

}  // namespace

std::string generate_node_definitions(const std::vector<NodeType>& catalog, const GenerateSettings& settings,
                                      const WarningCallback& report_warning) {
  std::vector<TypeCount> requested_types =
      settings.plan_path ? read_plan(*settings.plan_path) : std::vector<TypeCount>{};
  std::ranges::transform(settings.types, std::back_inserter(requested_types), parse_type_count);
  auto selected_types = select_types(catalog, requested_types);
  const Measurements measurements =
      assign_measurements(settings.measurement_files, catalog, selected_types, report_warning);
  return format_node_groups(make_node_groups(std::move(selected_types), measurements, settings.node), settings);
}

std::optional<std::string> diff_generated_file(const std::string& path, std::string generated_text) {
  if (file_exists(path) && read_file(path) == generated_text) return {};
  const ProcessResult diff =
      run_process({.arguments = {"diff", "-uN", "--label", path, "--label", "generated", "--", path, "-"},
                   .input = std::move(generated_text)});
  if (diff.status > 1) throw SystemError(sanitize_text(trim(diff.errors)));
  return diff.output;
}

}  // namespace snugjob::provision
