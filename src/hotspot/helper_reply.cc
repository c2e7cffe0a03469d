#include "hotspot/helper_reply.h"

#include "report/json_keys.h"

namespace heapcensus {

void Keys(auto& a, SubjectFinding& finding) {
  a("retained_bytes", finding.retained_bytes);
  a("path", finding.path);
}

namespace hotspot {
namespace {

void FindingsKeys(auto& a, auto& findings) {
  a("warnings", findings.warnings);
  a("missing", findings.missing);
  a("notes", findings.notes);
  a("all_rows", findings.all_rows);
  a("subjects", findings.subjects);
}

Reply Decode(const Json& object) {
  Reply reply;
  JsonReader reader(object);
  reader("peak_bytes", reply.peak_bytes);
  if (object.contains("missing")) {
    reply.findings.emplace().census = GetCensus(object);
    FindingsKeys(reader, *reply.findings);
  }
  if (object.contains("code")) {
    std::uint64_t code = 0;
    std::string message;
    reader("code", code);
    reader("message", message);
    reply.ending = code == 0 ? Status::Ok() : Status(StatusCodeOf(code), message);
  }
  return reply;
}

}  // namespace

std::string EncodeReply(const Reply& reply) {
  Json object{{"peak_bytes", reply.peak_bytes}};
  if (reply.findings) {
    PutCensus(reply.findings->census, object);
    JsonWriter writer(object);
    FindingsKeys(writer, *reply.findings);
  }
  if (reply.ending) {
    object["code"] = reply.ending->code();
    object["message"] = reply.ending->message();
  }
  return JsonLine(object);
}

std::optional<Reply> DecodeReply(std::string_view line) {
  try {
    return Decode(ParseJson(line));
  } catch (const Failure&) {
    return std::nullopt;
  }
}

}  // namespace hotspot
}  // namespace heapcensus
