// Builder for the Prometheus text exposition format.
#pragma once

#include <concepts>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace snugjob {

class MetricsText {
 public:
  using Labels = std::vector<std::pair<std::string_view, std::string_view>>;

  // `common_labels` are added to every sample.
  explicit MetricsText(Labels common_labels = {}) : common_labels_(std::move(common_labels)) {}

  // Each starts a metric named "snugjob_" + `name`. Subsequent add_sample() calls belong to it.
  MetricsText& add_counter(std::string_view name, std::string_view help) { return begin_metric(name, "counter", help); }
  MetricsText& add_gauge(std::string_view name, std::string_view help) { return begin_metric(name, "gauge", help); }
  MetricsText& add_histogram(std::string_view name, std::string_view help) {
    return begin_metric(name, "histogram", help);
  }

  // `suffix` selects a histogram's series, such as "_bucket".
  MetricsText& add_sample(double value, Labels labels = {}, std::string_view suffix = "");
  MetricsText& add_sample(std::integral auto count, const Labels& labels = {}, std::string_view suffix = "") {
    return add_sample(static_cast<double>(count), labels, suffix);
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  MetricsText& begin_metric(std::string_view name, std::string_view type, std::string_view help);

  Labels common_labels_;
  std::string metric_name_;
  std::string text_;
};

}  // namespace snugjob
