#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "heapcensus/report.h"

namespace heapcensus {

using Json = nlohmann::ordered_json;

/// Adds the keys that docs/json.md lists for a census.
void PutCensus(const Census& census, Json& object);
/// Reads them back. Throws a Failure if one is missing or has the wrong type.
Census GetCensus(const Json& object);

/// One line with its line feed. Invalid UTF-8 becomes U+FFFD.
std::string JsonLine(const Json& value, bool only_ascii = false);
/// Throws a Failure if `text` is not one JSON value, or is nested more deeply than any report.
Json ParseJson(std::string_view text);

}  // namespace heapcensus
