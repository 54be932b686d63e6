// Reads the output of `sacct --parsable2` or `--parsable`, with a header and any column order.
#pragma once

#include <string_view>

#include "accounting/job_sink.hpp"
#include "formats/input_stream.hpp"

namespace snugjob {

// The value for sacct's --format. The last column is not free text, because a newline there could not be detected.
inline constexpr std::string_view sacct_format =
    "JobID,JobIDRaw,JobName,User,Account,Partition,State,Submit,Comment,Start,AdminComment,End,ElapsedRaw,TimelimitRaw,"
    "ReqCPUS,NNodes,NTasks,ReqMem,MaxRSS,TotalCPU,AllocTRES,TRESUsageInTot";

bool is_sacct_header(std::string_view line);

// Detects the delimiter from the header.
void read_sacct_table(InputStream& input, JobSink& sink);

}  // namespace snugjob
