#include <cmath>

#include "report/formats.h"
#include "report/json_keys.h"
#include "request/grammar.h"

namespace heapcensus {
namespace {

constexpr std::uint64_t kSchema = 1;
constexpr int kMaxNesting = 400;
Json PutReferrer(const ReferrerRow& row) {
  Json::object_t fields;
  // Appended directly: the names are distinct, and an ordered object would search them all for each.
  for (const FieldUse& field : row.fields) fields.emplace_back(field.name, field.references);
  Json object{{"name", row.name},
              {"loader", row.loader},
              {"count", row.count},
              {"bytes", row.bytes},
              {"fields", std::move(fields)}};
  JsonWriter{object}("held_bytes", row.held_bytes);
  return object;
}

ReferrerRow GetReferrer(const Json& object) {
  ClassRow figures;
  JsonReader::Read("levels", object, figures);
  ReferrerRow row{figures.name, figures.loader, figures.count, figures.bytes, {}};
  JsonReader{object}("held_bytes", row.held_bytes);
  for (const auto& field : object.at("fields").items()) {
    row.fields.push_back({field.key(), 0});
    JsonReader::Read("fields", field.value(), row.fields.back().references);
  }
  // A tool that sorts keys loses their order.
  std::stable_sort(row.fields.begin(), row.fields.end(),
                   [](const FieldUse& a, const FieldUse& b) { return a.references > b.references; });
  return row;
}

Json PutReferrers(const Referrers& referrers) {
  Json object{{"class", referrers.class_name}, {"roots", JsonWriter::Value(referrers.roots)}};
  for (const char* key : {"levels", "level_rest", "level_roots"}) object[key] = Json::array();
  for (const ReferrerLevel& level : referrers.levels) {
    Json rows = Json::array();
    for (const ReferrerRow& row : level.rows) rows.push_back(PutReferrer(row));
    object["levels"].push_back(std::move(rows));
    object["level_rest"].push_back(JsonWriter::Value(level.rest));
    object["level_roots"].push_back(JsonWriter::Value(level.roots));
  }
  return object;
}

Referrers GetReferrers(const Json& object) {
  Referrers referrers;
  std::vector<RowSum> rests;
  std::vector<std::vector<RootRow>> roots;
  JsonReader reader(object);
  reader("class", referrers.class_name);
  reader.Lenient("roots", referrers.roots);
  reader.Lenient("level_rest", rests);
  reader.Lenient("level_roots", roots);
  const Json& levels = object.at("levels");
  rests.resize(levels.size());
  roots.resize(levels.size());
  for (std::size_t i = 0; i < levels.size(); ++i) {
    referrers.levels.push_back({{}, rests[i], roots[i]});
    for (const Json& row : levels.at(i)) referrers.levels.back().rows.push_back(GetReferrer(row));
  }
  return referrers;
}

void CensusKeys(auto& a, auto& census) {
  a("totals", census.totals);
  a("classes", census.classes);
  a.Lenient("rest", census.rest);
  a.Lenient("filtered", census.filtered);
  a("suspects", census.suspects);
  a("retainers", census.retainers);
  a("direct_buffers", census.direct_buffers);
  a("paths", census.paths);
  a("loaders", census.loaders);
  a("suspect_percent", census.suspect_percent);
  a.Maybe("native", census.native);
  a("fields", census.fields);
  a.Maybe("more_classes", census.more_classes);
  a("objects", census.objects);
  a("groups", census.groups);
  a("tracking", census.tracking);
  a("sites", census.sites);
  a("waste", census.waste);
  a("waste_totals", census.waste_totals);
  a.Maybe("has_values", census.has_values);
  a("native_owners", census.native_owners);
  a("region_waste", census.region_waste);
  a("unrooted", census.unrooted);
}

/// All but the enumerations, the times taken and the census.
void ReportKeys(auto& a, auto& report) {
  if (report.has_census) a.Lenient("shallow", report.shallow);
  a.Lenient("complete", report.complete);
  a.Lenient("warnings", report.warnings);
  a.Lenient("notes", report.notes);
  a.Lenient("time", report.time);
  a.Lenient("jvm", report.jvm);
  a.Maybe("diagnoses", report.diagnoses);
  a("memory", report.memory);
  a("process", report.process);
  a.Maybe("cause", report.cause);
  a.Maybe("message", report.message);
  a("call", report.call);
  a("growth", report.growth);
  a("status", report.state);
  a("threads", report.threads);
  a("peak_memory_bytes", report.peak_memory_bytes);
}

/// The library's callback could tell the depth too, but it makes parsing a list quadratic.
void RefuseDeepNesting(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') in_string = !in_string;
    if (c == '\\') ++i;
    if (in_string) continue;
    if (c == ']' || c == '}') --depth;
    if ((c == '[' || c == '{') && ++depth > kMaxNesting) {
      throw Failure(StatusCode::kBadRequest, "it is nested over {} levels deep", kMaxNesting);
    }
  }
}

double ToMicroseconds(double millis) { return std::round(millis * 1000) / 1000; }

template <class Enum>
Enum GetName(const Json& object, const char* key, std::optional<Enum> (*named)(std::string_view)) {
  std::string name;
  JsonReader{object}(key, name);
  if (const std::optional<Enum> value = named(name)) return *value;
  throw Failure(StatusCode::kBadRequest, "its {} '{}' is unknown to this release; use a later heapcensus",
                key, name);
}

}  // namespace

void PutCensus(const Census& census, Json& object) {
  JsonWriter writer(object);
  CensusKeys(writer, census);
  if (census.referrers) object["referrers"] = PutReferrers(*census.referrers);
}

Census GetCensus(const Json& object) {
  Census census;
  JsonReader reader(object);
  CensusKeys(reader, census);
  try {
    if (object.contains("referrers")) census.referrers = GetReferrers(object["referrers"]);
  } catch (const Json::exception&) {
    throw Failure(StatusCode::kBadRequest, "the value of 'referrers' has no levels of rows with fields");
  }
  return census;
}

std::string JsonLine(const Json& value, bool only_ascii) {
  return value.dump(-1, ' ', only_ascii, Json::error_handler_t::replace) + '\n';
}

Json ParseJson(std::string_view text) {
  try {
    RefuseDeepNesting(text);
    return Json::parse(text);
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();
    const std::size_t reason = what.find(" - ");
    throw Failure(StatusCode::kBadRequest, "it is not valid JSON ({})",
                  what.substr(reason == std::string_view::npos ? 0 : reason + 3, 120));
  }
}

std::string FormatJson(const Report& report, Display display) {
  Json object{
      {"schema", kSchema}, {"command", SpecOf(report.command).name}, {"trigger", NameOf(report.trigger)}};
  if (report.command == Command::kHelp) {
    object["help"] = report.help;
    return JsonLine(object, display != Display::kFile);
  }
  if (report.has_census) object["engine"] = NameOf(report.engine);
  JsonWriter writer(object);
  ReportKeys(writer, report);
  if (report.has_census || report.process) {
    object["pause_ms"] = ToMicroseconds(report.pause_ms);
    object["elapsed_ms"] = ToMicroseconds(report.elapsed_ms);
  }
  if (report.has_census) PutCensus(report.census, object);
  return JsonLine(object, display != Display::kFile);
}

Report ParseReport(std::string_view json) {
  const Json object = ParseJson(json);
  JsonReader reader(object);
  std::uint64_t schema = 0;
  reader("schema", schema);
  if (schema != kSchema) {
    throw Failure(StatusCode::kBadRequest,
                  "it has schema {}, and this release reads {}; use a later heapcensus", schema, kSchema);
  }
  Report report;
  report.command = GetName(object, "command", CommandNamed);
  report.trigger = GetName(object, "trigger", TriggerNamed);
  report.has_census = object.contains("engine") || object.contains("totals");
  reader.Maybe("help", report.help);
  ReportKeys(reader, report);
  if (report.has_census || report.process) {
    reader("pause_ms", report.pause_ms);
    reader("elapsed_ms", report.elapsed_ms);
  }
  if (report.has_census) {
    report.engine = GetName(object, "engine", EngineNamed);
    report.census = GetCensus(object);
  }
  return report;
}

std::string FormatJsonError(const Status& failure) {
  return JsonLine({{"error", {{"code", failure.code()}, {"message", failure.message()}}}});
}

std::optional<Status> ParseJsonError(std::string_view json) {
  if (!json.starts_with("{\"error\":")) return std::nullopt;
  const Json object = ParseJson(json);
  std::uint64_t code = 0;
  std::string message;
  JsonReader reader(object.at("error"));
  reader("code", code);
  reader("message", message);
  return Status(StatusCodeOf(code), message);
}

}  // namespace heapcensus
