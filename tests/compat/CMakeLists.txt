# Pins the formats that released versions stored. See README.md.
snugjob_test_program(compat_tests
  SOURCES
    annotations_test.cpp
    compat_site.cpp
    decision_log_test.cpp
    fixtures.cpp
    hash_test.cpp
    history_test.cpp
    json_output_test.cpp
    metrics_test.cpp
    model_codec.cpp
    model_test.cpp
    state_files_test.cpp
)

add_dependencies(compat_tests esub snugjob)
add_test(NAME compat COMMAND compat_tests)
