#include "hotspot/helper_reply.h"

#include <nlohmann/json.hpp>

#include "report/census_json.h"

namespace heapcensus::hotspot {

std::string EncodeReply(const Reply& reply) {
  Json object{{"peak_bytes", reply.peak_bytes}};
  if (reply.findings) {
    PutCensus(reply.findings->census, object);
    object["warnings"] = reply.findings->warnings;
    object["missing"] = reply.findings->missing;
    object["notes"] = reply.findings->notes;
  }
  if (reply.ending) {
    object["code"] = reply.ending->code();
    object["message"] = reply.ending->message();
  }
  return JsonLine(object);
}

std::optional<Reply> DecodeReply(std::string_view line) {
  try {
    const Json object = Json::parse(line);
    Reply reply{object.at("peak_bytes"), std::nullopt, std::nullopt};
    if (object.contains("missing"))
      reply.findings = {GetCensus(object), object.at("warnings"), object["missing"], object.at("notes")};
    if (object.contains("code"))
      reply.ending = Status(object["code"].get<StatusCode>(), object.at("message"));
    return reply;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

}  // namespace heapcensus::hotspot
