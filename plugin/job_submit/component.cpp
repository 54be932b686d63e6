#include "job_submit/component.hpp"

#include <array>
#include <utility>

namespace snugjob::plugin {
namespace {

struct ComponentText {
  std::string_view display_name;
  std::string_view metric_label;
};

// In the order of Component.
constexpr auto component_texts = std::to_array<ComponentText>({
    {"slurm.conf", "slurm.conf"},
    {"the configuration", "configuration"},
    {"the metrics file", "metrics file"},
    {"the model", "model"},
    {"the decision log", "record"},
    {"the cluster state", "view of the cluster"},
});
static_assert(component_texts.size() == std::to_underlying(Component::cluster_state) + 1);

}  // namespace

std::string_view get_display_name(Component component) {
  return component_texts.at(std::to_underlying(component)).display_name;
}

std::string_view get_metric_label(Component component) {
  return component_texts.at(std::to_underlying(component)).metric_label;
}

}  // namespace snugjob::plugin
