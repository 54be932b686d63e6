add_executable(esub
  chain.cpp
  decision_logging.cpp
  fail_open.cpp
  main.cpp
  response.cpp
  shared_files.cpp
)
set_target_properties(esub PROPERTIES OUTPUT_NAME esub.snugjob)
target_link_libraries(esub PRIVATE snugjob_decision_log snugjob_site snugjob_model snugjob_state)
snugjob_use_precompiled_header(esub)
snugjob_link_standalone(esub)
