# CLI11 is slow to compile, so main.cpp alone includes it and is not optimised. It comes last on the link line, because
# the linker keeps the first copy of each inline function.
add_library(snugjob_main STATIC main.cpp)
target_compile_definitions(snugjob_main PRIVATE SNUGJOB_VERSION="${PROJECT_VERSION}")
target_compile_options(snugjob_main PRIVATE -O0)
target_include_directories(snugjob_main PRIVATE ${PROJECT_SOURCE_DIR}/common)
target_link_libraries(snugjob_main PRIVATE CLI11::CLI11)

add_executable(snugjob
  commands/audit.cpp
  commands/check.cpp
  commands/explain.cpp
  commands/export_pull.cpp
  commands/generate.cpp
  commands/import.cpp
  commands/init.cpp
  commands/plan.cpp
  commands/replay.cpp
  commands/report.cpp
  commands/sync.cpp
  progress.cpp
)
target_include_directories(snugjob PRIVATE .)
get_target_property(libraries snugjob_common INTERFACE_LINK_LIBRARIES)
list(REVERSE libraries)
target_link_libraries(snugjob PRIVATE ${libraries} snugjob_main)
snugjob_use_precompiled_header(snugjob)
snugjob_link_system_runtime(snugjob)
