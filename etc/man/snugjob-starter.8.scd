snugjob-starter(8)

# NAME

snugjob-starter - snugjob's job starter for LSF

# SYNOPSIS

In each queue of _lsb.queues_, with the semicolon:

	JOB_STARTER = /usr/libexec/snugjob/snugjob-starter;

A site's own starter follows the semicolon.

# DESCRIPTION

The starter lets a job whose reservation was lowered use memory up to its
original request. It reads that request with *bjobs*, and leaves a monitor
process beside the job. The monitor delays or pauses the job while the jobs on
the host could not all finish, and extends the run limit with *bmod*.

It runs as the job's owner and prints nothing. After an internal error the job
runs unmonitored.

# ENVIRONMENT

*SNUGJOB_CONFIG*
	The configuration, instead of _/etc/snugjob/snugjob.json_.

*SNUGJOB_LOG*
	The error log, instead of _esub.log_ in the state directory.

# FILES

_/dev/shm/snugjob-claim.1.\*_
	The state, request and memory use of each job on the host.

# SEE ALSO

*esub.snugjob*(8), *snugjob.json*(5), and _lsf-starter.md_ in
_share/doc/snugjob_.
