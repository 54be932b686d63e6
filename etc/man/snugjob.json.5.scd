snugjob.json(5)

# NAME

snugjob.json - the configuration of snugjob

# DESCRIPTION

A JSON object, with // comments. Every key is optional. *snugjob init* writes
one, and *snugjob check* names the line of any error in it. Changes apply
without a restart. Below, _a.b_ is the key _b_ in the object _a_.

# KEYS

@KEYS@

# SEE ALSO

*snugjob*(1), and the examples in _share/doc/snugjob/examples_.
