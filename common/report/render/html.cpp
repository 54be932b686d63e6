// Renders a UsageSummary as a self-contained HTML page.
#include <fcntl.h>

#include <format>

#include "base/strings.hpp"
#include "os/file.hpp"
#include "report/render/render.hpp"
#include "report/render/svg_chart.hpp"
#include "report/render/tables.hpp"

namespace snugjob {
namespace {

constexpr std::string_view html_header = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>snugjob report</title>
<style>
:root { color-scheme: light dark; --page: #f4f5f7; --card: #fff; --text: #1c2430; --muted: #5b6675; --border: #e1e5ea;
  --requested: #d3dae3; --reserved: #6fa8dc; --used: #1b4f8a; --killed: #d1492e; --neutral: #a9b3c0;
  --warning: #b97d0b }
@media (prefers-color-scheme: dark) { :root { --page: #12161c; --card: #1b212a; --text: #e5e9ef; --muted: #9aa6b5;
  --border: #2d3642; --requested: #3b4656; --reserved: #3f7fbf; --used: #b5d8f7; --killed: #f07a5f;
  --neutral: #667385 } }
body { max-width: 1120px; margin: 0 auto; padding: 28px 20px; background: var(--page); color: var(--text);
  font: 15px/1.45 system-ui, sans-serif }
h1 { margin: 0; font-size: 26px } h2 { margin: 0; font-size: 17px } p { margin: 4px 0 10px; color: var(--muted) }
section, .metric { background: var(--card); border: 1px solid var(--border); border-radius: 8px; padding: 16px 20px }
section { margin-top: 14px; break-inside: avoid } .scroll { overflow-x: auto }
.warning { border-left: 4px solid var(--warning); padding: 10px 17px }
.metrics { display: flex; flex-wrap: wrap; gap: 14px; margin-top: 18px }
.metric { flex: 1 1 200px }
.metric:first-child:nth-last-child(6), .metric:first-child:nth-last-child(6) ~ *,
.metric:first-child:nth-last-child(5), .metric:first-child:nth-last-child(5) ~ * { flex-basis: 280px }
.metric h2 { font-size: 14px; color: var(--muted) } .metric b { font-size: 28px }
.metric p { margin: 0; font-size: 13px }
.legend { display: flex; flex-wrap: wrap; gap: 2px 18px; font-size: 13px } .legend > :first-child { margin-right: auto }
.legend span i { display: inline-block; width: 11px; height: 11px; margin-right: 6px; border-radius: 2px }
svg { display: block; min-width: 640px } svg text { fill: var(--muted); font-size: 12px }
.grid { stroke: var(--border) }
.hover { fill: var(--text); opacity: 0 } .hover:hover { opacity: .1 }
.requested { --series: var(--requested) } .reserved { --series: var(--reserved) } .used { --series: var(--used) }
.killed { --series: var(--killed) } .neutral { --series: var(--neutral) }
.requested, .reserved, .used, .killed, .neutral { fill: var(--series); background: var(--series);
  print-color-adjust: exact }
table { width: 100%; min-width: 640px; border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums }
th { color: var(--muted); font-weight: 600; vertical-align: bottom } td { border-top: 1px solid var(--border) }
th, td { padding: 6px 16px 6px 0; text-align: left } td { white-space: nowrap }
th.r, td.r { text-align: right }
td.long { white-space: normal; overflow-wrap: anywhere } code { font: 12px ui-monospace, monospace; white-space: pre }
footer p { margin-top: 16px; font-size: 13px }
</style></head><body>
)";

constexpr std::string_view html_footer =
    R"(<footer><p>Times are in UTC. Used memory is each job's peak, for the whole of its run.
Reserved memory includes what jobs borrowed, and what killed attempts held. Saved memory helps other jobs only
if they are pending for lack of memory.</p></footer></body></html>
)";

std::string format_step_duration(Seconds step) {
  for (const auto& [unit, noun] : {std::pair{days(1), "day"}, {hours(1), "hour"}, {minutes(1), "minute"}}) {
    if (step >= unit) return format_count(step.value / unit.value, noun);
  }
  return format_count(step.value, "second");
}

Chart make_resource_chart(const UsageSummary& summary, const char* title, const char* unit,
                          ResourceHours Usage::* resource) {
  Chart chart{title,
              std::format("{}, as the mean over {}", unit, format_step_duration(summary.axis.step)),
              Chart::Kind::overlaid_areas,
              summary.axis,
              {{"requested", "requested"},
               {summary.is_replay ? "would be reserved" : "reserved", "reserved"},
               {"used", "used"}}};
  const double step_hours = summary.axis.step.to_double() / hours(1).to_double();
  for (const Usage& usage : summary.steps) {
    const ResourceHours& resource_hours = usage.*resource;
    chart.series[0].values.push_back(resource_hours.requested / step_hours);
    chart.series[1].values.push_back(resource_hours.reserved / step_hours);
    chart.series[2].values.push_back(resource_hours.used / step_hours);
  }
  return chart;
}

Chart make_kill_chart(const UsageSummary& summary) {
  Chart chart{"Kills",
              "Jobs that ran out of memory, in steps of " + format_step_duration(summary.axis.step),
              Chart::Kind::stacked_bars,
              summary.axis,
              {{"because of lowering", "killed"}, {"hit their own memory limit", "neutral"}}};
  for (const Usage& usage : summary.steps) {
    chart.series[0].values.push_back(static_cast<double>(usage.killed_by_lowering_count));
    chart.series[1].values.push_back(static_cast<double>(usage.out_of_memory_count));
  }
  return chart;
}

Chart make_rejection_chart(const UsageSummary& summary) {
  return {"Rejections",
          "Requests that fit no node, in steps of " + format_step_duration(summary.daily_axis.step),
          Chart::Kind::stacked_bars,
          summary.daily_axis,
          {{"rejected", "used", {summary.rejected_counts.begin(), summary.rejected_counts.end()}},
           {"accepted",
            "neutral",
            {summary.accepted_unsatisfiable_counts.begin(), summary.accepted_unsatisfiable_counts.end()}}}};
}

std::string render_html_cell(const std::string& cell, char alignment) {
  constexpr std::size_t max_unwrapped_length = 24;
  if (alignment == 'r') return std::format(R"(<td class="r">{}</td>)", escape_html(cell));
  if (cell.starts_with('-')) return std::format("<td><code>{}</code></td>", escape_html(cell));
  return std::format("<td{}>{}</td>", cell.size() > max_unwrapped_length ? R"( class="long")" : "", escape_html(cell));
}

std::string render_html_table(const Table& table) {
  std::string rows = "<tr>";
  for (std::size_t column = 0; column < table.header.size(); ++column)
    rows += std::format(R"(<th class="{}">{}</th>)", table.alignment[column], escape_html(table.header[column]));
  for (const std::vector<std::string>& row : table.rows) {
    rows += "</tr>\n<tr>";
    for (std::size_t column = 0; column < row.size(); ++column)
      rows += render_html_cell(row[column], table.alignment[column]);
  }
  return std::format("<section><h2>{}</h2><p>{}</p><div class=\"scroll\"><table>{}</tr></table></div></section>\n",
                     escape_html(table.title), escape_html(table.description), rows);
}

}  // namespace

std::string to_html(const UsageSummary& summary) {
  std::string page(html_header);
  page += std::format("<h1>{}</h1><p>{}</p>\n<div class=\"metrics\">",
                      summary.is_replay ? "What snugjob would have done" : "snugjob report",
                      escape_html(format_report_scope(summary)));
  for (const auto& [label, value, unit, description] : make_headline_metrics(summary))
    page +=
        std::format("<div class=\"metric\"><h2>{}</h2><b>{}</b> {}<p>{}</p></div>\n", label, value, unit, description);
  page += "</div>\n";
  for (const std::string& warning : collect_report_warnings(summary))
    page += std::format("<section class=\"warning\">{}.</section>\n", escape_html(warning));
  for (const Chart& chart : {make_resource_chart(summary, "Memory", "GiB", &Usage::memory),
                             make_resource_chart(summary, "CPUs", "CPUs", &Usage::cpus), make_kill_chart(summary),
                             make_rejection_chart(summary)})
    page += to_html(chart);
  for (const Table& table : make_summary_tables(summary)) page += render_html_table(table);
  return page.append(html_footer);
}

// Writes in place, without an atomic rename, because `path` may be a pipe or a device.
void write_html(const std::string& path, const UsageSummary& summary) {
  const FileDescriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (!file) throw make_file_error(path, "write");
  write_all(file.get(), to_html(summary), path);
}

}  // namespace snugjob
