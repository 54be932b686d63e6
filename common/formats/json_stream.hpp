// Streams the items of one array in a JSON document that is too large to load into memory.
#pragma once

#include <json/value.h>

#include <functional>
#include <string_view>

#include "formats/input_stream.hpp"

namespace snugjob {

// Calls `on_item` with each object in the array under the top-level `key`, and the line where it starts. An item may be
// up to 256 MiB. Outside the items, only the nesting is validated.
void for_each_json_item(InputStream& input, std::string_view key,
                        const std::function<void(const Json::Value&, std::int64_t line)>& on_item);

}  // namespace snugjob
