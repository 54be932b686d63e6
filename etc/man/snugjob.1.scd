snugjob(1)

# NAME

snugjob - fit Slurm and LSF jobs to what they use, and to the machines that exist

# SYNOPSIS

*snugjob* _command_ [*--config* _file_] [_options_]

# DESCRIPTION

snugjob lowers memory and CPU requests to predicted usage, rejects jobs that fit
no node, and writes node lines with the memory that cloud machines really have.
Jobs are checked by *job_submit_snugjob*(8) or *esub.snugjob*(8). This program
sets those up, trains their model, and explains what they do.

Results go to standard output, and all else to standard error.

# COMMANDS

@COMMANDS@

# ENVIRONMENT

*SNUGJOB_CONFIG*
	The configuration, unless *--config* is given.

*SLURM_CONF*, *LSF_ENVDIR*
	Where the scheduler's own configuration is.

# FILES

_/etc/snugjob/snugjob.json_
	The configuration by default.

_/var/lib/snugjob_
	The history and the model.

# EXIT STATUS

0 on success. 1 if *explain* finds the job rejected, *check* finds an error, or
*generate --check* finds a difference. 2 for any error: invalid usage or input,
an I/O or network failure, or a scheduler command that failed.

# SEE ALSO

*snugjob.json*(5), *snugjob_guard*(8), and the manual in _share/doc/snugjob_,
where _glossary.md_ defines snugjob's terms.
