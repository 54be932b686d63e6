if(SNUGJOB_FUZZ)
  add_subdirectory(fuzz)
  return()
endif()

find_package(Boost CONFIG REQUIRED COMPONENTS unit_test_framework)

# main.cpp defines a macro before it includes Boost.Test, so it cannot use the precompiled header.
add_library(test_main OBJECT main.cpp)
target_compile_options(test_main PRIVATE -O0)
target_link_libraries(test_main PUBLIC Boost::unit_test_framework)

file(CONFIGURE OUTPUT test_headers.cpp CONTENT "")
add_library(test_headers OBJECT ${CMAKE_CURRENT_BINARY_DIR}/test_headers.cpp)
target_compile_options(test_headers PRIVATE -O0)
target_include_directories(test_headers PRIVATE ${PROJECT_SOURCE_DIR}/common)
target_link_libraries(test_headers PRIVATE Boost::unit_test_framework)
target_precompile_headers(test_headers PRIVATE ${PROJECT_SOURCE_DIR}/etc/cmake/standard_library.hpp <boost/test/unit_test.hpp>)

add_subdirectory(support)
add_subdirectory(unit)
add_subdirectory(command)
add_subdirectory(compat)
add_subdirectory(cluster)
add_subdirectory(bench)
