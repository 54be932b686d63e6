# Each library uses only those above it. The plugins and the esub link the first three alone.
snugjob_library(core fmt::fmt PkgConfig::re2)
target_compile_options(snugjob_core PRIVATE -ftree-vectorize)  # for the risk network; -O2 alone vectorises only the simplest loops
snugjob_library(dialect snugjob_core PkgConfig::yaml)
snugjob_library(runtime snugjob_dialect PkgConfig::jsoncpp PkgConfig::sodium SQLite3::SQLite3 Threads::Threads)

snugjob_library(io snugjob_runtime CURL::libcurl ZLIB::ZLIB)
snugjob_library(history snugjob_io)
snugjob_library(scheduler snugjob_history)
snugjob_library(predict snugjob_history)
snugjob_library(record snugjob_predict snugjob_scheduler)
snugjob_library(sync snugjob_record)
snugjob_library(provision snugjob_scheduler)
snugjob_library(setup snugjob_record)
snugjob_library(report snugjob_record)
