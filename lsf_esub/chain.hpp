// Runs the site's own esubs, so that their changes are visible in the modify files however LSF chains esubs.
#pragma once

namespace snugjob::esub {

// Runs each executable in the directory arguments[0] + ".d", in order of name, with this process's arguments,
// environment and standard streams, and without a timeout. Returns false if one of them rejects the job.
bool run_site_esubs(char** arguments);

}  // namespace snugjob::esub
