#include "config/model_section.hpp"

#include <cmath>

namespace snugjob {
namespace {

ClassRule read_class_rule(const JsonNode& rule) {
  rule.check_keys({"field", "match", "class"});
  const auto field_node = rule.find("field");
  const auto field = field_node ? static_cast<ClassRule::Field>(field_node->get_choice_index({"name", "comment"}))
                                : ClassRule::Field::name;
  const std::string pattern = rule.at("match").get_string();
  const std::string name = rule.at("class").get_string();
  try {
    return {field, pattern, name};
  } catch (const InputError& error) {
    throw rule.make_error(error.what());
  }
}

}  // namespace

ClassRules read_class_rules(const JsonNode& list) {
  ClassRules rules;
  for (const JsonNode& rule : list.get_items()) rules.push_back(read_class_rule(rule));
  return rules;
}

void read_model_settings(const JsonNode& section, Config& config) {
  section.check_keys({"predictor", "coverage", "max_age_days", "slurm_user"});
  PredictorOptions& predictor = config.policy.predictor;
  if (const auto node = section.find("predictor"))
    predictor.kind = static_cast<PredictorOptions::Kind>(node->get_choice_index(get_predictor_names()));
  if (const auto node = section.find("coverage")) predictor.coverage = node->get_number(0, 1);
  if (const auto node = section.find("max_age_days")) {
    config.max_model_age = Seconds{std::llround(node->get_number(0, 36500) * days(1).to_double())};
  }
  if (const auto node = section.find("slurm_user")) config.slurm_user = node->get_string();
}

void read_distribution(const JsonNode& section, Config& config) {
  section.check_keys({"file", "url", "ca_file"});
  if (const auto node = section.find("file")) config.distribution.file = resolve_path(config, node->get_string());
  if (const auto node = section.find("url")) config.distribution.url = node->get_string();
  if (const auto node = section.find("ca_file")) config.distribution.ca_file = resolve_path(config, node->get_string());
}

}  // namespace snugjob
