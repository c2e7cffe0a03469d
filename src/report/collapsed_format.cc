#include <fmt/format.h>

#include "base/text.h"
#include "report/formats.h"
#include "report/phrases.h"

namespace heapcensus {
namespace {

/// A semicolon would end the frame.
std::string FrameName(std::string_view name) {
  std::string frame;
  for (const char c : Printable(name)) frame += c == ';' ? std::string("\\u003b") : std::string(1, c);
  return frame;
}

void AddStacks(const Retainer& node, const std::string& stack, std::string& out) {
  std::uint64_t own_bytes = node.bytes;
  for (const Retainer& child : node.children) own_bytes -= std::min(own_bytes, child.bytes);
  if (own_bytes > 0) out += fmt::format("{} {}\n", stack.empty() ? "(small objects)" : stack, own_bytes);
  for (const Retainer& child : node.children) {
    const std::string frame = FrameName(child.field.empty() ? child.name : child.field + ": " + child.name);
    AddStacks(child, fmt::format("{}{}{}", stack, stack.empty() ? "" : ";", frame), out);
  }
}

}  // namespace

std::string FormatCollapsed(const Report& report) {
  const Census& census = report.census;
  std::string out;
  if (census.retainers) {
    AddStacks(*census.retainers, "", out);
    return out;
  }
  std::uint64_t rest = census.totals.bytes;
  for (const ClassRow& row : census.classes) {
    out += fmt::format("{} {}\n", FrameName(ClassLabel(row.name, row.loader)), row.bytes);
    rest -= std::min(rest, row.bytes);
  }
  return rest == 0 ? out : out + fmt::format("(other classes) {}\n", rest);
}

}  // namespace heapcensus
