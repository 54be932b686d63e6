#include "formats/json_line.hpp"

#include <rapidjson/memorystream.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

namespace snugjob {
namespace {

using AsciiWriter = rapidjson::Writer<rapidjson::StringBuffer, rapidjson::UTF8<>, rapidjson::ASCII<>>;

// The writer fails on invalid UTF-8, which a job's name may be.
void write_string(AsciiWriter& writer, std::string_view text) {
  std::string valid_text;
  while (!text.empty()) {
    rapidjson::MemoryStream stream(text.data(), text.size());
    unsigned code_point = 0;
    const bool is_valid = rapidjson::UTF8<>::Decode(stream, &code_point);
    valid_text += is_valid ? text.substr(0, stream.Tell()) : "\uFFFD";
    text.remove_prefix(is_valid ? stream.Tell() : 1);
  }
  writer.String(valid_text.c_str(), static_cast<rapidjson::SizeType>(valid_text.size()));
}

template <typename Write>
std::string write_json(const Write& write) {
  rapidjson::StringBuffer buffer;
  AsciiWriter writer(buffer);
  write(writer);
  return buffer.GetString();
}

}  // namespace

std::string format_json_string(std::string_view text) {
  return write_json([&](AsciiWriter& writer) { write_string(writer, text); });
}

std::string format_json_strings(const std::vector<std::string>& strings) {
  return write_json([&](AsciiWriter& writer) {
    writer.StartArray();
    for (const std::string& text : strings) write_string(writer, text);
    writer.EndArray();
  });
}

std::string format_json_object(const JsonMembers& members) {
  return write_json([&](AsciiWriter& writer) {
    writer.StartObject();
    for (const auto& [key, value] : members) {
      write_string(writer, key);
      writer.RawValue(value.c_str(), value.size(), rapidjson::kObjectType);
    }
    writer.EndObject();
  });
}

}  // namespace snugjob
