// Parsers for value formats shared by Slurm's files, options and output. nullopt means malformed input.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/units.hpp"
#include "core/job/node_type.hpp"

namespace snugjob::slurm {

// "INFINITE" or "UNLIMITED".
bool is_unlimited(std::string_view text);

// "MM", "MM:SS", "HH:MM:SS", "D-HH", "D-HH:MM" or "D-HH:MM:SS", rounded up to minutes; or `unbounded`.
std::optional<Seconds> parse_time_limit(std::string_view text);

// Seconds since the epoch, from that number or from "2027-01-02T14:56:30" in local time.
std::optional<double> parse_timestamp(std::string_view text);

// Seconds, from "[days-][hours:]minutes:seconds[.fraction]".
std::optional<double> parse_duration(std::string_view text);

// A whole number with an optional K, M, G, T or P, each a power of 1024.
std::optional<std::int64_t> parse_count(std::string_view text);

// Parses a node's list, such as "gpu:t4:2(S:0),nvme:no_consume:1G", or a job's, such as "gres/gpu:t4=2". Other TRES,
// such as "cpu=4", are skipped.
std::optional<std::vector<Gres>> parse_gres_list(std::string_view text);

// The value of `name` in `list`, such as "400M" for "mem" in "cpu=1,mem=400M"; empty if absent.
std::string_view find_tres_value(std::string_view list, std::string_view name);

}  // namespace snugjob::slurm
