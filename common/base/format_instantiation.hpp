// Compiles std::format's runtime once, in format_instantiation.cpp. Otherwise each translation unit spends about five
// seconds optimising its own copy. libstdc++ 16 makes the same declaration itself, but only under -std=c++20.
#pragma once

#include <format>

#if _GLIBCXX_RELEASE == 16
#define SNUGJOB_FORMAT_INSTANTIATION                                                \
  template std::__format::_Sink_iter<char> std::__format::__do_vformat_to<char, 1>( \
      std::__format::_Sink_iter<char>, std::string_view, std::format_context&)
extern SNUGJOB_FORMAT_INSTANTIATION;
#endif
