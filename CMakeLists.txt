cmake_minimum_required(VERSION 4.4)
set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "Release flags")
project(snugjob VERSION 0.1.0 LANGUAGES CXX)

set(min_version_GNU 16)
set(min_version_Clang 22)  # for the fuzz targets, on GCC's library
if(CMAKE_CXX_COMPILER_VERSION VERSION_LESS "${min_version_${CMAKE_CXX_COMPILER_ID}}")
  message(FATAL_ERROR "snugjob needs GCC ${min_version_GNU} or later, and ${CMAKE_CXX_COMPILER} is "
    "${CMAKE_CXX_COMPILER_VERSION}. Name another with CXX=, in a new build directory.")
endif()

option(SNUGJOB_TESTS "Build the tests and benchmarks" OFF)
option(SNUGJOB_FUZZ "Build the libFuzzer targets (needs Clang)" OFF)
option(SNUGJOB_WERROR "Treat warnings as errors" OFF)
option(CMAKE_UNITY_BUILD "Compile each target as one unit, which is several times faster" ON)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)  # there are none, and a scanned file is left out of a unity build
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
# Designated initialisers that leave members at their defaults are this project's way of naming arguments.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${SNUGJOB_WERROR}>:-Werror>)
# -fPIC and -pthread go to programs and libraries alike, so that all can share a precompiled header.
add_compile_options(-fPIC -pthread -ffunction-sections -fdata-sections)
add_link_options(LINKER:--gc-sections,--as-needed)

include(GNUInstallDirs)
include(etc/cmake/dependencies.cmake)
include(etc/cmake/system_runtime.cmake)
include(etc/cmake/targets.cmake)

add_subdirectory(common)
add_subdirectory(cli)
add_subdirectory(lsf_esub)
if(SLURM_INCLUDE_DIR)
  include(etc/cmake/slurm_version.cmake)
  add_subdirectory(plugin/job_submit)
  add_subdirectory(plugin/guard)
else()
  message(STATUS "Slurm's headers were not found (set SLURM_INCLUDE_DIR): building without the two plugins")
endif()
include(etc/cmake/install.cmake)
if(SNUGJOB_TESTS OR SNUGJOB_FUZZ)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(etc/tools)
endif()
