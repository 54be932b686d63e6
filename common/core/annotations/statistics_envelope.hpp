// Keeps an AdminComment readable to Job Defense Shield, which skips four characters, decodes the rest as base64 of
// gzipped JSON, and stops with an error if that fails.
//
// The field starts with a gzip member that holds "{}". Older Python releases stop decoding at its padding. Newer ones
// continue, skipping what is not base64, so all other text is enclosed in the extra field (RFC 1952) of an empty
// member.
#pragma once

#include <string>
#include <string_view>

namespace snugjob {

// A whole AdminComment without statistics. It lacks the prefix "JS1:", by which Jobstats finds a job's statistics.
inline constexpr std::string_view empty_statistics = "SJ1:H4sIAAAAAAACA6uuBQBDv6ajAgAAAA==";

// Returns `field` with its text enclosed anew if it starts with empty_statistics, and otherwise unchanged.
std::string update_statistics_envelope(std::string field);

}  // namespace snugjob
