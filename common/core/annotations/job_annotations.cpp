#include "core/annotations/job_annotations.hpp"

#include <utility>

namespace snugjob {

JobAnnotations parse_annotations(std::string text) {
  JobAnnotations annotations{.stamp = find_stamp(text), .usage_report = find_usage_report(text)};
  annotations.text = std::move(text);
  return annotations;
}

}  // namespace snugjob
