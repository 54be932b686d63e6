snugjob_library(
  SOURCES
    recommendations.cpp
    render_html.cpp
    render_replay.cpp
    render_text.cpp
    summary.cpp
    summary_loader.cpp
    svg_chart.cpp
    tables.cpp
  DEPENDS site history replay
)
