// Parses the output of `sacctmgr --noheader --parsable2 show`.
#pragma once

#include <optional>
#include <string_view>

#include "core/fit/accounting_records.hpp"

namespace snugjob::slurm {

// The format= argument for each listing.
inline constexpr std::string_view qos_format =
    "format=Name,Flags,UsageFactor,LimitFactor,GrpJobs,MaxJobsPU,MaxJobsPA,GrpWall,GrpTRESMins,MaxWall,MaxTRES,"
    "MaxTRESPerNode,GrpTRES,MaxTRESMins,GrpTRESRunMins,MinTRES,MaxTRESPU,MaxTRESPA";
inline constexpr std::string_view association_format =
    "format=Account,User,Partition,ParentName,QOS,DefaultQOS,GrpJobs,MaxJobs,GrpWall,GrpTRESMins,MaxWall,MaxTRES,"
    "MaxTRESPerNode,GrpTRES,MaxTRESMins,GrpTRESRunMins";
inline constexpr std::string_view user_format = "format=User,DefaultAccount";

// Returns nullopt if there is no QOS or any line is malformed, because a missing limit could hide one that overrides
// another.
std::optional<AccountingRecords> parse_sacctmgr_output(std::string_view qos_output, std::string_view association_output,
                                                       std::string_view user_output);

}  // namespace snugjob::slurm
