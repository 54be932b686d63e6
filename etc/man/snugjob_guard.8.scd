snugjob_guard(8)

# NAME

snugjob_guard - let a lowered Slurm job use all the memory it requested

# SYNOPSIS

In _plugstack.conf_, on each compute node and submit host:

	optional snugjob_guard.so

# DESCRIPTION

The submit hook lowers what a job reserves. This SPANK plugin keeps the job's
limit at its original request, so that it can borrow what other jobs are not
using, and does the same for CPUs. A borrower is paused while its node has no
memory to lend. The guard also measures each batch job, for *snugjob sync* to train on.

Its arguments, in seconds, are _start_timeout_, _swap_delay_ and _max_pause_. It
reads no other configuration. It needs
TaskPlugin=task/cgroup with ConstrainRAMSpace=yes, and a rebuild for each series
of Slurm, such as 24.11. It logs to slurmd's log, in lines with "snugjob:".

Once the nodes have it, set _memory.guard_ in *snugjob.json*(5).

# SEE ALSO

*snugjob*(1), *job_submit_snugjob*(8), *spank*(8), and _guard.md_ in
_share/doc/snugjob_.
