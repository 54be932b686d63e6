# Functions that define the project's libraries and test programs.

# Every target reuses one precompiled header, so all must share the options that GCC checks it against.
add_library(snugjob_standard_library OBJECT ${PROJECT_SOURCE_DIR}/common/base/format_instantiation.cpp)
target_include_directories(snugjob_standard_library PUBLIC ${PROJECT_SOURCE_DIR}/common)
target_precompile_headers(snugjob_standard_library PRIVATE ${CMAKE_CURRENT_LIST_DIR}/standard_library.hpp)

function(snugjob_use_precompiled_header target)
  if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
    target_precompile_headers(${target} REUSE_FROM snugjob_standard_library)
  endif()
endfunction()

# Starts a layer of common/. Under SNUGJOB_LAYER_UNITY the directories that follow are compiled as one unit, which
# instantiates the standard library's templates once, and their own libraries are empty.
function(snugjob_start_layer name)
  if(NOT SNUGJOB_LAYER_UNITY)
    return()
  endif()
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty.cpp CONTENT "")
  add_library(snugjob_${name}_layer STATIC $<$<NOT:$<BOOL:${snugjob_layer}>>:$<TARGET_OBJECTS:snugjob_standard_library>>)
  target_include_directories(snugjob_${name}_layer PUBLIC ${PROJECT_SOURCE_DIR}/common)
  target_link_libraries(snugjob_${name}_layer PUBLIC ${snugjob_layer})
  snugjob_use_precompiled_header(snugjob_${name}_layer)
  set(snugjob_layer snugjob_${name}_layer PARENT_SCOPE)
endfunction()

# snugjob_library(SOURCES FILE... [DEPENDS DIRECTORY...] [LINKS TARGET...])
# Defines the static library of the calling directory: common/core/job gives snugjob_core_job. DEPENDS names other
# directories of common/, which must already be defined. LINKS names third-party targets.
function(snugjob_library)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "" "SOURCES;DEPENDS;LINKS")
  cmake_path(RELATIVE_PATH CMAKE_CURRENT_SOURCE_DIR BASE_DIRECTORY ${PROJECT_SOURCE_DIR}/common OUTPUT_VARIABLE directory)
  string(REPLACE "/" "_" name snugjob_${directory})
  list(TRANSFORM arg_DEPENDS REPLACE "/" "_")
  list(TRANSFORM arg_DEPENDS PREPEND snugjob_)
  if(SNUGJOB_LAYER_UNITY)
    target_sources(${snugjob_layer} PRIVATE ${arg_SOURCES})
    target_link_libraries(${snugjob_layer} PUBLIC ${arg_LINKS})
    add_library(${name} STATIC ${PROJECT_BINARY_DIR}/empty.cpp)
    target_link_libraries(${name} PUBLIC ${snugjob_layer})
    target_link_libraries(snugjob_common INTERFACE ${snugjob_layer})
    return()
  endif()
  add_library(${name} STATIC ${arg_SOURCES})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/common)
  target_link_libraries(${name} PUBLIC ${arg_DEPENDS} ${arg_LINKS})
  snugjob_use_precompiled_header(${name})
  target_link_libraries(snugjob_common INTERFACE ${name})
endfunction()

# All of common/, for the command, the tests and the tools.
add_library(snugjob_common INTERFACE)

# Compiles test code without optimisation, which would take minutes on Boost.Test's macros and gain nothing.
# Test code is always a unity build, since each unit takes seconds to instantiate Boost.Test.
function(snugjob_use_test_options target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON)
  target_compile_options(${target} PRIVATE -O0)
  if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
    target_precompile_headers(${target} REUSE_FROM test_headers)
  endif()
endfunction()

# snugjob_test_program(NAME SOURCES FILE... [LINKS TARGET...]) defines a Boost.Test program in build/tests.
function(snugjob_test_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINKS")
  add_executable(${name} ${arg_SOURCES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests UNITY_BUILD_BATCH_SIZE 8)
  target_link_libraries(${name} PRIVATE ${arg_LINKS} test_support test_main)
  snugjob_use_test_options(${name})
endfunction()

# snugjob_programs(PREFIX NAME...) defines the program PREFIXNAME from each NAME.cpp, linked with all of common/.
function(snugjob_programs prefix)
  foreach(name IN LISTS ARGN)
    add_executable(${prefix}${name} ${name}.cpp)
    set_target_properties(${prefix}${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    target_link_libraries(${prefix}${name} PRIVATE snugjob_common)
  endforeach()
endfunction()
