// Renders time series charts as inline SVG.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "report/summary.hpp"

namespace snugjob {

struct Series {
  std::string name;
  std::string css_class;       // defined in the page's style sheet
  std::vector<double> values;  // one per step of the axis
};

struct Chart {
  enum class Kind {
    overlaid_areas,  // each series is drawn over the previous one
    stacked_bars,    // for counts
  };

  std::string title;
  std::string unit;
  Kind kind = Kind::overlaid_areas;
  TimeAxis axis;
  std::vector<Series> series;
};

// Includes the title and the legend. Empty if every value is zero.
std::string to_html(const Chart& chart);

// The result is safe as element content and as a quoted attribute value.
std::string escape_html(std::string_view text);

}  // namespace snugjob
