#include "report/render/svg_chart.hpp"

#include <algorithm>
#include <cmath>
#include <format>

#include "report/render/tables.hpp"

namespace snugjob {
namespace {

// In SVG viewBox units.
constexpr double chart_width = 1000;
constexpr double plot_left = 64;
constexpr double plot_right = 992;
constexpr double plot_top = 10;
constexpr double label_height = 26;

double compute_max_height(const Chart& chart) {
  double max_height = 0;
  for (std::size_t step = 0; step < chart.axis.step_count; ++step) {
    double height = 0;
    for (const Series& series : chart.series) {
      height = (chart.kind == Chart::Kind::stacked_bars ? height : 0) + series.values[step];
      max_height = std::max(max_height, height);
    }
  }
  return max_height;
}

// The smallest value of the form {1, 2, 5} * 10^n that is at least min_interval.
double compute_grid_interval(double min_interval) {
  const double power = std::pow(10, std::floor(std::log10(min_interval)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= min_interval) return factor * power;
  }
  return 10 * power;
}

class Plot {
 public:
  Plot(const Chart& chart, double max_height)
      : chart_(chart),
        bottom_(is_stacked() ? 130 : 250),
        grid_interval_(is_stacked() ? compute_grid_interval(std::max(max_height / 3, 1.0))
                                    : compute_grid_interval(max_height / 5)),
        interval_count_(static_cast<int>(std::ceil(max_height / grid_interval_))) {}

  [[nodiscard]] std::string render_svg() const {
    return std::format(R"(<svg viewBox="0 0 {} {}" role="img" aria-label="{}">{}{}{}{}</svg>)", chart_width,
                       bottom_ + label_height, escape_html(chart_.title), render_grid(),
                       is_stacked() ? render_bars() : render_areas(), render_time_labels(), render_hover_areas());
  }

 private:
  [[nodiscard]] bool is_stacked() const { return chart_.kind == Chart::Kind::stacked_bars; }
  [[nodiscard]] double get_step_width() const {
    return (plot_right - plot_left) / static_cast<double>(chart_.axis.step_count);
  }
  [[nodiscard]] double get_x(std::size_t step) const {
    return plot_left + get_step_width() * static_cast<double>(step);
  }
  [[nodiscard]] double get_y(double value) const {
    return bottom_ - (bottom_ - plot_top) * value / (grid_interval_ * interval_count_);
  }

  [[nodiscard]] std::string render_grid() const {
    std::string render_svg;
    for (int line = 0; line <= interval_count_; ++line) {
      render_svg += std::format(
          R"(<path class="grid" d="M{0} {2:.1f}H{1}"/><text x="{3}" y="{2:.1f}" dy="4" text-anchor="end">{4}</text>)",
          plot_left, plot_right, get_y(line * grid_interval_), plot_left - 8,
          format_rounded_number(line * grid_interval_));
    }
    return render_svg;
  }

  [[nodiscard]] std::string render_areas() const {
    std::string render_svg;
    for (const Series& series : chart_.series) {
      render_svg += std::format(R"(<path class="{}" d="M{} {})", series.css_class, plot_left, bottom_);
      for (std::size_t step = 0; step < chart_.axis.step_count; ++step)
        render_svg += std::format("V{:.1f}H{:.1f}", get_y(series.values[step]), get_x(step + 1));
      render_svg += std::format(R"(V{}Z"/>)", bottom_);
    }
    return render_svg;
  }

  [[nodiscard]] std::string render_bars() const {
    const double width = std::min(0.8 * get_step_width(), 60.0);
    std::string render_svg;
    for (std::size_t step = 0; step < chart_.axis.step_count; ++step) {
      double stack_height = 0;
      for (const Series& series : chart_.series) {
        const double value = series.values[step];
        if (value == 0) continue;
        stack_height += value;
        render_svg += std::format(R"(<rect class="{}" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}"/>)",
                                  series.css_class, get_x(step) + (get_step_width() - width) / 2, get_y(stack_height),
                                  width, get_y(0) - get_y(value));
      }
    }
    return render_svg;
  }

  [[nodiscard]] std::string render_time_labels() const {
    constexpr std::size_t max_label_count = 7;
    constexpr double label_width = 110;
    const TimeAxis& axis = chart_.axis;
    const std::size_t steps_per_day = std::max<std::int64_t>(1, days(1).value / axis.step.value);
    std::size_t stride = (axis.step_count + max_label_count - 1) / max_label_count;
    if (2 * stride >= steps_per_day) stride = (stride + steps_per_day - 1) / steps_per_day * steps_per_day;
    const bool whole_days = stride % steps_per_day == 0;
    std::size_t step = 0;
    while (whole_days && axis.get_step_start(step).value % days(1).value != 0) ++step;
    std::string render_svg;
    for (; get_x(step) + label_width < chart_width; step += stride) {
      render_svg +=
          std::format(R"(<path class="grid" d="M{0:.1f} {1}v20"/><text x="{0:.1f}" y="{1}" dx="4" dy="17">{2}</text>)",
                      get_x(step), bottom_, format_report_time(axis.get_step_start(step), !whole_days));
    }
    return render_svg;
  }

  // Browsers show an element's <title> as a tooltip.
  [[nodiscard]] std::string render_hover_areas() const {
    std::string render_svg;
    for (std::size_t step = 0; step < chart_.axis.step_count; ++step) {
      std::string title = format_report_time(chart_.axis.get_step_start(step), chart_.axis.step < days(1));
      for (const Series& series : chart_.series)
        title += std::format("\n{}: {}", series.name, format_rounded_number(series.values[step]));
      render_svg +=
          std::format(R"(<rect class="hover" x="{:.1f}" y="0" width="{:.1f}" height="{}"><title>{}</title></rect>)",
                      get_x(step), get_step_width(), bottom_, escape_html(title));
    }
    return render_svg;
  }

  const Chart& chart_;
  double bottom_;
  double grid_interval_;  // between grid lines, in data units
  int interval_count_;
};

}  // namespace

std::string to_html(const Chart& chart) {
  const double max_height = compute_max_height(chart);
  if (max_height <= 0) return "";
  std::string legend;
  for (const Series& series : chart.series)
    legend += std::format(R"(<span><i class="{}"></i>{}</span>)", series.css_class, escape_html(series.name));
  return std::format(
      "<section><h2>{}</h2><p class=\"legend\"><span>{}</span>{}</p><div class=\"scroll\">{}</div></section>\n",
      escape_html(chart.title), escape_html(chart.unit), legend, Plot(chart, max_height).render_svg());
}

std::string escape_html(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (!std::string_view("&<>\"'").contains(c)) {
      escaped += c;
    } else {
      escaped += std::format("&#{};", int{c});
    }
  }
  return escaped;
}

}  // namespace snugjob
