snugjob_library(
  SOURCES
    apply_annotations.cpp
    data_quality.cpp
    format_detection.cpp
    job_sink.cpp
    lsb_acct.cpp
    lsb_acct_tail.cpp
    prometheus.cpp
    sacct/columns.cpp
    sacct/delimited_rows.cpp
    sacct/job_usage.cpp
    sacct/json.cpp
    sacct/rows.cpp
    sacct/table.cpp
    trace_csv.cpp
  DEPENDS slurm config http
)
