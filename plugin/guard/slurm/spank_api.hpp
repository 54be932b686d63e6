// Includes spank.h with C linkage and default visibility, which its declarations of the plugin hooks lack.
#pragma once

#pragma GCC visibility push(default)
extern "C" {
#include <slurm/spank.h>
}
#pragma GCC visibility pop
