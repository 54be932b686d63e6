# Sets slurm_series ("24.11") and slurm_patch from the headers in SLURM_INCLUDE_DIR.

# No public header declares the job_submit entry points, so a changed signature would compile and then crash slurmctld.
# Before raising this, compare slurm_submit_ops_t in Slurm's src/interfaces/job_submit.c with
# plugin/job_submit/entry_points.cpp, and run tests/run-newer-slurm.
set(last_checked_slurm_series 26.11)

file(STRINGS ${SLURM_INCLUDE_DIR}/slurm/slurm_version.h number REGEX "^#define SLURM_VERSION_NUMBER")
string(REGEX MATCH "0x[0-9a-fA-F]+" number "${number}")
math(EXPR slurm_series "(${number} >> 16) * 100 + (${number} >> 8 & 255)")
string(REGEX REPLACE "..$" ".\\0" slurm_series ${slurm_series})
math(EXPR slurm_patch "${number} & 255")

if(slurm_series VERSION_GREATER last_checked_slurm_series)
  message(FATAL_ERROR "Slurm ${slurm_series} is newer than ${last_checked_slurm_series}, the last series that this "
    "release of snugjob supports. Use a newer snugjob, or build without the plugins: -DSLURM_INCLUDE_DIR=OFF")
endif()
