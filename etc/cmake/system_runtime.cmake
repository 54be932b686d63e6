# Links binaries so that they run on the distribution's C++ runtime, which may be older than the compiler's. A fully
# static runtime is not an option: jsoncpp, re2 and yaml-cpp are shared libraries that load the distribution's.

# The oldest version, because installing a newer compiler may add its own beside it.
file(GLOB candidates /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/libstdc++.so.6.*[0-9] /usr/lib64/libstdc++.so.6.*[0-9])
list(SORT candidates COMPARE NATURAL)
list(POP_FRONT candidates oldest)
set(SNUGJOB_SYSTEM_LIBSTDCXX "${oldest}" CACHE FILEPATH "The libstdc++ to run on; empty for the compiler's own")
cmake_path(GET SNUGJOB_SYSTEM_LIBSTDCXX PARENT_PATH system_library_directory)

# The distribution's shared libraries come first on the link line, so the compiler's archives supply only the symbols
# that those lack, such as the parts of std::format.
function(snugjob_link_system_runtime target)
  if(NOT SNUGJOB_SYSTEM_LIBSTDCXX OR NOT CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    return()
  endif()
  find_file(SNUGJOB_SYSTEM_LIBGCC libgcc_s.so.1 PATHS ${system_library_directory} /lib/${CMAKE_LIBRARY_ARCHITECTURE}
    NO_DEFAULT_PATH REQUIRED DOC "The libgcc_s to run on")
  target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc
    LINKER:--push-state,--no-as-needed,${SNUGJOB_SYSTEM_LIBSTDCXX},${SNUGJOB_SYSTEM_LIBGCC},--pop-state)
endfunction()

# Links a program that LSF runs for every job, in the user's environment. Loading a shared library takes longer than
# such a program's own work, so it takes archives where the distribution has them, and must not call jsoncpp.
function(snugjob_link_standalone target)
  # The archives are linked whole, because they precede on the link line the libraries that use them.
  foreach(library sqlite3 sodium re2 yaml-cpp)
    find_library(${library}_archive lib${library}.a)
    if(${library}_archive)
      target_link_libraries(${target} PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,${${library}_archive}>)
    endif()
  endforeach()
  target_link_libraries(${target} PRIVATE ${CMAKE_DL_LIBS} $<COMPILE_ONLY:PkgConfig::jsoncpp>)
  # Instrumentation keeps unused functions, and their calls to jsoncpp, from being discarded.
  string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
  if(NOT "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${build_type}}" MATCHES "sanitize|coverage")
    set_target_properties(${target} PROPERTIES SNUGJOB_WITHOUT_JSONCPP ON)
  endif()
  if(re2_archive AND yaml-cpp_archive)
    target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc)
  else()
    snugjob_link_system_runtime(${target})
  endif()
  # It holds no privilege, and relocating it at each start would be a tenth of its time.
  target_link_options(${target} PRIVATE -no-pie)
  # LD_LIBRARY_PATH may hold any library. DT_RPATH, unlike DT_RUNPATH, is searched before that variable, and for indirect
  # dependencies too.
  cmake_path(GET jsoncpp_LINK_LIBRARIES PARENT_PATH distribution_library_directory)
  set(rpath ${system_library_directory} ${distribution_library_directory})
  list(REMOVE_DUPLICATES rpath)
  list(JOIN rpath : rpath)
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags,-rpath,${rpath})
endfunction()
