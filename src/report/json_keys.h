#pragma once

#include "report/json_fields.h"

namespace heapcensus {

// The JSON keys of a report's parts, as docs/json.md lists them. Released keys never change.

void Keys(auto& a, RowSum& sum) {
  a("count", sum.count);
  a("bytes", sum.bytes);
  a.Lenient("classes", sum.classes);
}

void Keys(auto& a, Change& change) {
  a("count", change.count);
  a("bytes", change.bytes);
  a("retained_bytes", change.retained_bytes);
}

void Keys(auto& a, FieldUse& use) {
  a("name", use.name);
  a("references", use.references);
}

void Keys(auto& a, NamedValue& value) {
  a.Maybe("name", value.name);
  a("value", value.value);
  a.Maybe("number", value.is_number);
}

void Keys(auto& a, ClassRow& row) {
  a("name", row.name);
  a("loader", row.loader);
  a("count", row.count);
  a("bytes", row.bytes);
  a("retained_bytes", row.retained_bytes);
  a("reachable_bytes", row.reachable_bytes);
  a("growth", row.growth);
  a("largest_retained_bytes", row.largest_retained_bytes);
  a.Maybe("holders", row.holders);
}

void Keys(auto& a, Memory& memory) {
  a("heap_used_bytes", memory.heap_used_bytes);
  a("heap_limit_bytes", memory.heap_limit_bytes);
  a("metaspace_bytes", memory.metaspace_bytes);
  a("resident_bytes", memory.resident_bytes);
  a("container_limit_bytes", memory.container_limit_bytes);
}

void Keys(auto& a, MemoryChange& change) {
  a("kind", change.kind);
  a("before_bytes", change.before_bytes);
  a("bytes", change.bytes);
}

void Keys(auto& a, Growth& growth) {
  a("since", growth.since);
  a("totals", growth.totals);
  a("classes", growth.classes);
  a("unlisted_classes", growth.unlisted_classes);
  a("unknown_classes", growth.unknown_classes);
  a.Maybe("fields", growth.fields);
  a.Maybe("memory", growth.memory);
  a("tree", growth.tree);
  a.Maybe("parts", growth.parts);
  a.Maybe("native_owners", growth.native_owners);
}

void Keys(auto& a, RootRow& root) {
  a("kind", root.kind);
  a("count", root.count);
  a.Maybe("thread", root.thread);
}

void Keys(auto& a, TrackingState& state) {
  a("interval_bytes", state.interval_bytes);
  a("thinning", state.thinning);
  a("samples", state.samples);
  a("running_ms", state.running_ms);
  a("from_launch", state.from_launch);
}

void Keys(auto& a, Site& site) {
  a("at", site.at);
  a("class", site.class_name);
  a("bytes", site.bytes);
  a("samples", site.samples);
  a("oldest_ms", site.oldest_ms);
  a("newest_ms", site.newest_ms);
  a("arriving", site.is_arriving);
  a("stack", site.stack);
}

void Keys(auto& a, Allocated& allocated) {
  a("summary", allocated.summary);
  a("bytes", allocated.bytes);
  a("samples", allocated.samples);
  a("older_bytes", allocated.older_bytes);
  a("sites", allocated.sites);
  a.Maybe("lines", allocated.lines);
}

/// The released format has a reference's kind in its text, so this is where it is read from there.
template <class Archive>
void ReferenceKeys(Archive& a, std::string& field, ReferenceKind& kind) {
  a.Maybe("field", field);
  if constexpr (std::is_same_v<Archive, JsonReader>) {
    const bool is_other = field.empty() || field == "[]" || field[0] == '(';
    kind = is_other                       ? ReferenceKind::kOther
           : field.starts_with("static ") ? ReferenceKind::kStaticField
                                          : ReferenceKind::kField;
  }
}

void Keys(auto& a, PathStep& step) {
  ReferenceKeys(a, step.field, step.kind);
  a("name", step.name);
  a.Maybe("repeats", step.repeats);
  a.Maybe("place", step.place);
  a.Maybe("values", step.values);
  a.Maybe("own", step.is_own);
  a.Maybe("blamed", step.is_blamed);
  a.Maybe("id", step.id);
}

void Keys(auto& a, RootPath& path) {
  a("root", path.root);
  a.Maybe("threads", path.threads);
  a.Maybe("thread_count", path.thread_count);
  a.Maybe("more_threads", path.more_threads);
  a.Maybe("method", path.method);
  a.Maybe("soft", path.soft);
  a("steps", path.steps);
  a.Maybe("start", path.start);
}

void Keys(auto& a, HeldPath& held) {
  a("count", held.count);
  a("bytes", held.bytes);
  a("path", held.path);
  a("allocated", held.allocated);
}

void Keys(auto& a, Paths& paths) {
  a("class", paths.class_name);
  a("count", paths.count);
  a("bytes", paths.bytes);
  a("path_count", paths.path_count);
  a("paths", paths.paths);
}

void Keys(auto& a, ContentRow& row) {
  a("name", row.name);
  a("count", row.count);
  a("bytes", row.bytes);
}

void Keys(auto& a, Suspect& suspect) {
  a("summary", suspect.summary);
  a("name", suspect.name);
  a("count", suspect.count);
  a("retained_bytes", suspect.retained_bytes);
  a("retained_count", suspect.retained_count);
  a("contents", suspect.contents);
  a("path", suspect.path);
  a.Maybe("other_paths", suspect.other_paths);
  a.Maybe("owner", suspect.owner);
  a("entries", suspect.entries);
  a.Maybe("value_class", suspect.value_class);
  a("within", suspect.within);
  a("native_bytes", suspect.native_bytes);
  a.Maybe("values", suspect.values);
  a("allocated", suspect.allocated);
  a.Maybe("id", suspect.id);
  a.Maybe("unrooted", suspect.is_unrooted);
}

void Keys(auto& a, FieldRow& row) {
  a("field", row.field);
  a("count", row.count);
  a("retained_bytes", row.retained_bytes);
  a.Maybe("within", row.within);
  a("path", row.path);
  a("growth_bytes", row.growth_bytes);
  a.Maybe("at_least", row.growth_is_least);
}

void Keys(auto& a, FieldSizes& sizes) {
  a("floor_bytes", sizes.floor_bytes);
  a("rows", sizes.rows);
}

void Keys(auto& a, NativeRow& row) {
  a("kind", row.kind);
  a("count", row.count);
  a("bytes", row.bytes);
  a("summary", row.summary);
}

void Keys(auto& a, Retainer& node) {
  ReferenceKeys(a, node.field, node.kind);
  a("name", node.name);
  a("count", node.count);
  a("bytes", node.bytes);
  a.Maybe("id", node.id);
  a.Maybe("children", node.children);
}

void Keys(auto& a, ObjectRow& row) {
  a("name", row.name);
  a("bytes", row.bytes);
  a("retained_bytes", row.retained_bytes);
  a("entries", row.entries);
  a("fields", row.fields);
  a("path", row.path);
  a.Maybe("values", row.values);
  a("allocated", row.allocated);
  a.Maybe("id", row.id);
}

void Keys(auto& a, WasteRow& row) {
  a("kind", row.kind);
  a("field", row.field);
  a("class", row.class_name);
  a.Maybe("inside", row.inside);
  a("count", row.count);
  a("examined", row.examined);
  a("bytes", row.bytes);
  a("summary", row.summary);
  a("remedy", row.remedy);
  a("path", row.path);
  a.Maybe("values", row.values);
}

void Keys(auto& a, WasteTotals& totals) {
  a("findings", totals.findings);
  a("bytes", totals.bytes);
  a("compact_headers_bytes", totals.compact_headers_bytes);
  a("compressed_references_bytes", totals.compressed_references_bytes);
}

void Keys(auto& a, GroupRow& row) {
  a("name", row.name);
  a("classes", row.classes);
  a("count", row.count);
  a("bytes", row.bytes);
  a("retained_bytes", row.retained_bytes);
}

void Keys(auto& a, ClassGroups& groups) {
  a("by", groups.by);
  a("rows", groups.rows);
  a("rest", groups.rest);
}

void Keys(auto& a, ThreadLocalRow& row) {
  a("owner", row.owner);
  a("class", row.class_name);
  a("retained_bytes", row.retained_bytes);
}

void Keys(auto& a, LoaderRow& row) {
  a("name", row.name);
  a.Maybe("class", row.class_name);
  a("classes", row.classes);
  a("count", row.count);
  a("bytes", row.bytes);
  a("retained_bytes", row.retained_bytes);
  a("duplicate_classes", row.duplicate_classes);
  a("duplicates", row.duplicates);
  a("path", row.path);
}

void Keys(auto& a, Loaders& loaders) {
  a("count", loaders.count);
  a("rows", loaders.rows);
}

void Keys(auto& a, JvmIdentity& jvm) {
  a("pid", jvm.pid);
  a("name", jvm.name);
  a("version", jvm.version);
  a.Maybe("collector", jvm.collector);
  a.Maybe("main", jvm.main);
  a.Maybe("host", jvm.host);
  a.Maybe("pid_namespace", jvm.pid_namespace);
}

void Keys(auto& a, StackFrame& frame) {
  a("method", frame.method);
  a.Maybe("file", frame.file);
  a("line", frame.line);
  a.Maybe("native", frame.native);
  a("retained_bytes", frame.retained_bytes);
}

void Keys(auto& a, ThreadRow& thread) {
  a("name", thread.name);
  a("state", thread.state);
  a("daemon", thread.daemon);
  a.Maybe("failing", thread.failing);
  a.Maybe("cut", thread.cut);
  a("frames", thread.frames);
  a("retained_bytes", thread.retained_bytes);
  a.Maybe("thread_locals", thread.thread_locals);
  a.Maybe("id", thread.id);
}

void Keys(auto& a, Local& local) {
  a("kind", local.kind);
  a("name", local.name);
  a("class", local.class_name);
  a.Maybe("null", local.is_null);
  a("retained_bytes", local.retained_bytes);
}

void Keys(auto& a, Call& call) {
  a("thread", call.thread);
  a("method", call.method);
  a.Maybe("threw", call.threw);
  a("locals", call.locals);
}

void Keys(auto& a, ArmedRow& row) {
  a("trigger", row.trigger);
  a("request", row.request);
}

void Keys(auto& a, JournalRow& row) {
  a("time", row.time);
  a("trigger", row.trigger);
  a("command", row.command);
  a("ok", row.ok);
  a("result", row.result);
}

void Keys(auto& a, AgentState& state) {
  a("armed", state.armed);
  a.Maybe("socket", state.socket);
  a("cached_reports", state.cached_reports);
  a("cached_bytes", state.cached_bytes);
  a("recent", state.recent);
  a("tracking", state.tracking);
}

void Keys(auto& a, MemoryPart& part) {
  a("kind", part.kind);
  a("bytes", part.bytes);
  a("used_bytes", part.used_bytes);
  a("limit_bytes", part.limit_bytes);
  a("count", part.count);
}

void Keys(auto& a, MappedFile& file) {
  a("path", file.path);
  a("bytes", file.bytes);
  a("mapped_bytes", file.mapped_bytes);
  a.Maybe("holder", file.holder);
}

void Keys(auto& a, ContainerCharge& charge) {
  a("limit_bytes", charge.limit_bytes);
  a("charged_bytes", charge.charged_bytes);
  a("working_set_bytes", charge.working_set_bytes);
  a("parts", charge.parts);
}

void Keys(auto& a, ProcessMemory& process) {
  a("resident_bytes", process.resident_bytes);
  a("parts", process.parts);
  a("heap_committed_bytes", process.heap_committed_bytes);
  a("heap_limit_bytes", process.heap_limit_bytes);
  a("direct_limit_bytes", process.direct_limit_bytes);
  a("allocator", process.allocator);
  a("trim_bytes", process.trim_bytes);
  a("files", process.files);
  a("container", process.container);
}

void Keys(auto& a, NativeOwner& owner) {
  a("kind", owner.kind);
  a("owner", owner.owner);
  a("count", owner.count);
  a("bytes", owner.bytes);
  a("resident_bytes", owner.resident_bytes);
  a("objects", owner.objects);
  a.Maybe("summary", owner.summary);
  a.Maybe("remedy", owner.remedy);
  a("path", owner.path);
  a("allocated", owner.allocated);
}

void Keys(auto& a, RegionWaste& waste) {
  a("region_bytes", waste.region_bytes);
  a("count", waste.count);
  a("bytes", waste.bytes);
  a("resident_bytes", waste.resident_bytes);
  a.Maybe("class", waste.class_name);
  a.Maybe("usual_bytes", waste.usual_bytes);
  a.Maybe("holder", waste.holder);
  a("path", waste.path);
  a("better_region_bytes", waste.better_region_bytes);
}

void Keys(auto& a, Diagnosis& diagnosis) {
  a("kind", diagnosis.kind);
  a("summary", diagnosis.summary);
  a("remedy", diagnosis.remedy);
}

}  // namespace heapcensus
