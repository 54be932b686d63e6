snugjob_library(
  SOURCES
    csv.cpp
    input_checks.cpp
    input_stream.cpp
    json.cpp
    json_line.cpp
    json_parser.cpp
    json_stream.cpp
    prometheus_text.cpp
    sqlite.cpp
    yaml.cpp
  DEPENDS os
  LINKS snugjob_jsoncpp PkgConfig::rapidjson PkgConfig::yaml SQLite3::SQLite3 ZLIB::ZLIB
)
# Only the command reads streams. Outside the unity object, these keep zlib out of the hook and the esub.
set_source_files_properties(csv.cpp input_stream.cpp json_stream.cpp PROPERTIES UNITY_GROUP streams)
set_source_files_properties(input_checks.cpp json.cpp json_line.cpp json_parser.cpp prometheus_text.cpp sqlite.cpp yaml.cpp PROPERTIES UNITY_GROUP documents)
set_target_properties(snugjob_formats PROPERTIES UNITY_BUILD_MODE GROUP)
