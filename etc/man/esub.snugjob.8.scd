esub.snugjob(8)

# NAME

esub.snugjob - snugjob's submit hook for LSF

# SYNOPSIS

Link it into LSF_SERVERDIR. Then, in _lsf.conf_:

	LSB_ESUB_METHOD="snugjob"

# DESCRIPTION

LSF runs the esub, as the user, for each *bsub* and *bmod*. It rejects a job
that no host could ever run, and lowers the reservations of others where the
site allows that. It prints nothing but a rejection. After an internal error, or
a timeout of two seconds, the job passes unchanged.

It first runs the site's own esubs: the programs in _esub.snugjob.d_ beside it,
in order of name. If LSF itself runs another esub, the job passes unchanged.

# ENVIRONMENT

*SNUGJOB_CONFIG*
	The configuration, instead of _/etc/snugjob/snugjob.json_.

*SNUGJOB_DUMP*
	If set, the parameters and the changes are printed.

*SNUGJOB_LOG*
	The error log, instead of _esub.log_ in the state directory.

# SEE ALSO

*snugjob*(1), *snugjob.json*(5), and _lsf.md_ in _share/doc/snugjob_.
