#include "test/unit/dump_builder.h"

#include "base/java_names.h"
#include "base/text.h"
#include "hprof/format.h"
#include "hprof/reader/dump_report.h"
#include "report/formats.h"

namespace heapcensus::test {
namespace {

std::string Big(std::uint64_t number, unsigned bytes = 8) {
  std::string text;
  while (bytes-- > 0) text += static_cast<char>(number >> (8 * bytes));
  return text;
}

std::string RecordOf(hprof::Record tag, const std::string& body) {
  return Big(tag, 1) + Big(0, 4) + Big(body.size(), 4) + body;
}

}  // namespace

DumpBuilder::DumpBuilder() {
  Class("java.lang.Object", "", "");
  for (const char* name :
       {"java.lang.Class", "java.lang.Object[]", "java.util.AbstractCollection", "java.util.AbstractMap"})
    Class(name);
  Class("java.lang.String", "value B:coder");
  Class("java.util.ArrayList", "elementData I:size I:modCount", "java.util.AbstractCollection");
  Class("java.util.HashMap", "table I:size", "java.util.AbstractMap");
  Class("java.util.HashMap$Node", "key value next");
  Class("App");
}

DumpBuilder::Id DumpBuilder::Class(const std::string& name, const std::string& fields,
                                   const std::string& super) {
  Type& type = classes_[name] = {Allocate(16), super, {}, {}};
  for (const std::string_view field : Split(fields, ' ')) {
    const bool is_typed = field.size() > 1 && field[1] == ':';
    type.fields.emplace_back(field.substr(is_typed ? 2 : 0),
                             is_typed ? TypeOfSignature(field[0]) : ValueType::kReference);
  }
  return type.id;
}

DumpBuilder::Id DumpBuilder::New(const std::string& class_name, const Values& values) {
  std::string data;
  std::uint64_t bytes = 12;
  for (std::string name = class_name; !name.empty(); name = classes_.at(name).super) {
    for (const auto& [field, type] : classes_.at(name).fields) {
      const auto value = std::ranges::find(values, field, &Values::value_type::first);
      data +=
          Big(value == values.end() ? 0 : value->second, type == ValueType::kReference ? 8 : WidthOf(type));
      bytes += type == ValueType::kReference ? 4 : WidthOf(type);
    }
  }
  const Id id = Allocate(bytes);
  objects_ += Big(hprof::kInstance, 1) + Big(id) + Big(0, 4) + Big(classes_.at(class_name).id) +
              Big(data.size(), 4) + data;
  return id;
}

DumpBuilder::Id DumpBuilder::Array(const std::vector<Id>& elements) {
  const Id id = Allocate(16 + 4 * elements.size());
  objects_ += Big(hprof::kObjectArray, 1) + Big(id) + Big(0, 4) + Big(elements.size(), 4) +
              Big(classes_.at("java.lang.Object[]").id);
  for (const Id element : elements) objects_ += Big(element);
  return id;
}

DumpBuilder::Id DumpBuilder::Bytes(const std::string& contents) {
  const Id id = Allocate(16 + contents.size());
  objects_ += Big(hprof::kPrimitiveArray, 1) + Big(id) + Big(0, 4) + Big(contents.size(), 4) +
              static_cast<char>(ValueType::kByte) + contents;
  return id;
}

DumpBuilder::Id DumpBuilder::List(std::vector<Id> elements, std::size_t room) {
  const std::size_t size = elements.size();
  elements.resize(std::max(size, room));
  return New("java.util.ArrayList", {{"elementData", Array(elements)}, {"size", size}, {"modCount", size}});
}

DumpBuilder::Id DumpBuilder::Map(const std::vector<std::pair<Id, Id>>& entries) {
  std::vector<Id> nodes;
  nodes.reserve(entries.size());
  for (const auto& [key, value] : entries)
    nodes.push_back(New("java.util.HashMap$Node", {{"key", key}, {"value", value}}));
  return New("java.util.HashMap", {{"table", Array(nodes)}, {"size", nodes.size()}});
}

std::string DumpBuilder::File() const {
  std::string file = std::string("JAVA PROFILE 1.0.2") + '\0' + Big(8, 4) + Big(0);
  std::uint64_t strings = 0;
  const auto named = [&](const std::string& text) {
    file += RecordOf(hprof::kString, Big(++strings) + text);
    return Big(strings);
  };
  std::string items;
  for (const auto& [name, type] : classes_) {
    const std::string name_id = named(InternalNameOf(name));
    file += RecordOf(hprof::kLoadClass, Big(strings, 4) + Big(type.id) + Big(0, 4) + name_id);
    items += Big(hprof::kClass, 1) + Big(type.id) + Big(0, 4) +
             Big(type.super.empty() ? 0 : classes_.at(type.super).id) + std::string(46, 0) +
             Big(type.statics.size(), 2);
    for (const auto& [field, value] : type.statics)
      items += named(field) + static_cast<char>(ValueType::kReference) + Big(value);
    items += Big(type.fields.size(), 2);
    for (const auto& [field, kind] : type.fields) items += named(field) + static_cast<char>(kind);
  }
  return file + RecordOf(hprof::kHeapDump, items + objects_);
}

Report DumpBuilder::Ask(const std::string& request) const { return AskDump(File(), request); }

std::string DumpBuilder::Text(const std::string& request) const { return FormatText(Ask(request)); }

Report AskDump(const std::string& file, const std::string& request) {
  hprof::Dump dump{"built", {file}};
  return hprof::AnalyseDump(dump, TaskOf(*ParseRequest(request), Trigger::kFile),
                            [](std::string_view /*activity*/, double /*part*/) {})
      .report;
}

}  // namespace heapcensus::test
