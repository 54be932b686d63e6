# Nothing here uses Slurm's headers or the C++ runtime library.
add_library(snugjob_running_version STATIC running_version.cpp)
target_include_directories(snugjob_running_version PUBLIC ..)
target_link_libraries(snugjob_running_version PUBLIC ${CMAKE_DL_LIBS})

add_library(job_submit_snugjob MODULE job_submit.cpp)
set_target_properties(job_submit_snugjob PROPERTIES PREFIX "")
target_link_libraries(job_submit_snugjob PRIVATE snugjob_running_version)
target_link_options(job_submit_snugjob PRIVATE -static-libstdc++ -static-libgcc
  LINKER:-Bsymbolic,--version-script=${PROJECT_SOURCE_DIR}/plugin/job_submit/exports.map)
