add_library(test_support STATIC
  random_cluster.cpp
  test_directory.cpp
)
target_include_directories(test_support PUBLIC ..)
target_compile_definitions(test_support PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}" BUILD_DIR="${PROJECT_BINARY_DIR}")
target_link_libraries(test_support PUBLIC snugjob_common Boost::unit_test_framework)
snugjob_use_test_options(test_support)
