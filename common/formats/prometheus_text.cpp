#include "formats/prometheus_text.hpp"

#include <format>

#include "base/strings.hpp"

namespace snugjob {
namespace {

std::string format_label(std::string_view name, std::string_view value) {
  std::string escaped;
  for (const char c : sanitize_text(value)) escaped.append(c == '"' || c == '\\' ? "\\" : "").push_back(c);
  return std::format("{}=\"{}\"", name, escaped);
}

}  // namespace

MetricsText& MetricsText::begin_metric(std::string_view name, std::string_view type, std::string_view help) {
  metric_name_ = std::format("snugjob_{}", name);
  text_ += std::format("# HELP {0} {1}\n# TYPE {0} {2}\n", metric_name_, help, type);
  return *this;
}

MetricsText& MetricsText::add_sample(double value, Labels labels, std::string_view suffix) {
  labels.insert(labels.begin(), common_labels_.begin(), common_labels_.end());
  std::vector<std::string> pairs;
  for (const auto& [name, label_value] : labels) pairs.push_back(format_label(name, label_value));
  text_ +=
      std::format("{}{}{} {:.16g}\n", metric_name_, suffix, pairs.empty() ? "" : "{" + join(pairs, ",") + "}", value);
  return *this;
}

}  // namespace snugjob
