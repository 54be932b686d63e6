# Every library comes from the distribution; etc/packages names the Debian packages.
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(CLI11 REQUIRED)
find_package(CURL REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(jsoncpp REQUIRED IMPORTED_TARGET jsoncpp)
pkg_check_modules(rapidjson REQUIRED IMPORTED_TARGET RapidJSON)
# jsoncpp, except for the programs of snugjob_link_standalone().
add_library(snugjob_jsoncpp INTERFACE)
target_link_libraries(snugjob_jsoncpp INTERFACE
  $<$<NOT:$<BOOL:$<TARGET_PROPERTY:SNUGJOB_WITHOUT_JSONCPP>>>:PkgConfig::jsoncpp>)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-cpp)
find_path(SLURM_INCLUDE_DIR slurm/slurm.h DOC "The directory that holds slurm/slurm.h")
