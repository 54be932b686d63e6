job_submit_snugjob(8)

# NAME

job_submit_snugjob - snugjob's submit hook for Slurm

# SYNOPSIS

In _slurm.conf_, after any other such plugin:

	JobSubmitPlugins=snugjob

# DESCRIPTION

The plugin rejects a job that no node could ever run, with a change that would
work, and lowers the requests of others to their predicted usage. It is silent on
success. After an internal error the job passes unchanged, and slurmctld's
log has a line with "snugjob:".

It reloads _/etc/snugjob/snugjob.json_, or the file that *SNUGJOB_CONFIG* names
in slurmctld's environment, without a restart. With no such file it only checks
fit, against the controller's own nodes.

# CAVEATS

The plugin loads on any release of Slurm, and opens _snugjob\_hook-SERIES.so_ in
its own directory, where SERIES is that of the running Slurm, such as 24.11. If
that fails, every job passes unchanged. Run *snugjob check* after each upgrade.

# SEE ALSO

*snugjob*(1), *snugjob.json*(5), *snugjob_guard*(8), *slurm.conf*(5)
