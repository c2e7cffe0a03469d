#include <cmath>
#include <nlohmann/json.hpp>

#include "report/census_json.h"
#include "report/formats.h"
#include "request/grammar.h"

namespace heapcensus {
namespace {

constexpr int kSchema = 1;

template <class Items, class Convert>
Json ArrayOf(const Items& items, Convert convert) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

template <class Convert>
auto VectorOf(const Json& array, Convert convert) {
  std::vector<decltype(convert(array))> items;
  for (const Json& item : array) items.push_back(convert(item));
  return items;
}

Json PutSum(const RowSum& sum) {
  return {{"count", sum.count}, {"bytes", sum.bytes}, {"classes", sum.classes}};
}

RowSum GetSum(const Json& sum) { return {sum.at("classes"), sum.at("count"), sum.at("bytes")}; }

template <class Row>
Json PutRow(const Row& row) {
  return {{"name", row.name}, {"loader", row.loader}, {"count", row.count}, {"bytes", row.bytes}};
}

template <class Row>
Row GetRow(const Json& object) {
  Row row;
  object.at("name").get_to(row.name);
  object.at("loader").get_to(row.loader);
  object.at("count").get_to(row.count);
  object.at("bytes").get_to(row.bytes);
  return row;
}

Json PutClass(const ClassRow& row) {
  Json object = PutRow(row);
  if (row.retained_bytes) object["retained_bytes"] = *row.retained_bytes;
  if (row.reachable_bytes) object["reachable_bytes"] = *row.reachable_bytes;
  return object;
}

ClassRow GetClass(const Json& object) {
  auto row = GetRow<ClassRow>(object);
  if (object.contains("retained_bytes")) row.retained_bytes = object["retained_bytes"].get<std::uint64_t>();
  if (object.contains("reachable_bytes"))
    row.reachable_bytes = object["reachable_bytes"].get<std::uint64_t>();
  return row;
}

Json PutReferrer(const ReferrerRow& row) {
  Json::object_t fields;
  // Appended directly: the names are distinct, and an ordered object would search them all for each.
  for (const FieldUse& field : row.fields) fields.emplace_back(field.name, field.references);
  Json object = PutRow(row);
  object["fields"] = std::move(fields);
  return object;
}

ReferrerRow GetReferrer(const Json& object) {
  auto row = GetRow<ReferrerRow>(object);
  for (const auto& field : object.at("fields").items()) row.fields.push_back({field.key(), field.value()});
  return row;
}

Json PutRoots(const std::vector<RootRow>& roots) {
  return ArrayOf(roots, [](const RootRow& root) {
    Json object{{"kind", root.kind}, {"count", root.count}};
    if (!root.thread.empty()) object["thread"] = root.thread;
    return object;
  });
}

std::vector<RootRow> GetRoots(const Json& roots) {
  return VectorOf(roots, [](const Json& root) {
    return RootRow{root.at("kind"), root.value("thread", ""), root.at("count")};
  });
}

Json PutReferrers(const Referrers& referrers) {
  using Level = const ReferrerLevel&;
  return {{"class", referrers.class_name},
          {"roots", PutRoots(referrers.roots)},
          {"levels", ArrayOf(referrers.levels, [](Level level) { return ArrayOf(level.rows, PutReferrer); })},
          {"level_rest", ArrayOf(referrers.levels, [](Level level) { return PutSum(level.rest); })},
          {"level_roots", ArrayOf(referrers.levels, [](Level level) { return PutRoots(level.roots); })}};
}

Referrers GetReferrers(const Json& object) {
  Referrers referrers{object.at("class"), GetRoots(object.at("roots")), {}};
  for (std::size_t i = 0; i < object.at("levels").size(); ++i) {
    referrers.levels.push_back({VectorOf(object["levels"].at(i), GetReferrer),
                                GetSum(object.at("level_rest").at(i)),
                                GetRoots(object.at("level_roots").at(i))});
  }
  return referrers;
}

double ToMicroseconds(double millis) { return std::round(millis * 1000) / 1000; }

}  // namespace

void PutCensus(const Census& census, Json& object) {
  object["totals"] = PutSum(census.totals);
  object["classes"] = ArrayOf(census.classes, PutClass);
  object["rest"] = PutSum(census.rest);
  object["filtered"] = PutSum(census.filtered);
  if (census.referrers) object["referrers"] = PutReferrers(*census.referrers);
}

Census GetCensus(const Json& object) {
  Census census{GetSum(object.at("totals")), VectorOf(object.at("classes"), GetClass),
                GetSum(object.at("rest")), GetSum(object.at("filtered")), std::nullopt};
  if (object.contains("referrers")) census.referrers = GetReferrers(object["referrers"]);
  return census;
}

std::string JsonLine(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string FormatJson(const Report& report) {
  Json object{
      {"schema", kSchema}, {"command", SpecOf(report.command).name}, {"trigger", NameOf(report.trigger)}};
  if (report.command == Command::kHelp) {
    object["help"] = report.help;
    return JsonLine(object);
  }
  object["engine"] = NameOf(report.engine);
  object["shallow"] = report.shallow;
  object["complete"] = report.complete;
  object["warnings"] = report.warnings;
  object["notes"] = report.notes;
  object["time"] = report.time;
  object["jvm"] = {{"pid", report.jvm.pid}, {"name", report.jvm.name}, {"version", report.jvm.version}};
  if (!report.jvm.collector.empty()) object["jvm"]["collector"] = report.jvm.collector;
  if (!report.jvm.main.empty()) object["jvm"]["main"] = report.jvm.main;
  object["pause_ms"] = ToMicroseconds(report.pause_ms);
  object["elapsed_ms"] = ToMicroseconds(report.elapsed_ms);
  if (report.peak_memory_bytes) object["peak_memory_bytes"] = *report.peak_memory_bytes;
  PutCensus(report.census, object);
  return JsonLine(object);
}

}  // namespace heapcensus
