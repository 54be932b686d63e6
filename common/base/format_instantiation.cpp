#include "base/format_instantiation.hpp"

#ifdef SNUGJOB_FORMAT_INSTANTIATION
SNUGJOB_FORMAT_INSTANTIATION;
#endif
