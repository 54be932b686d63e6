# The programs that fit the coefficients which snugjob ships with. They are not installed.
snugjob_programs("" fit_derating fit_risk)
snugjob_use_precompiled_header(fit_derating)
snugjob_use_precompiled_header(fit_risk)
