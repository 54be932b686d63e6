// Parses the "classes", "model" and "distribution" sections of the configuration.
#pragma once

#include "config/config.hpp"
#include "formats/json.hpp"

namespace snugjob {

ClassRules read_class_rules(const JsonNode& list);
void read_model_settings(const JsonNode& section, Config& config);

void read_distribution(const JsonNode& section, Config& config);

}  // namespace snugjob
