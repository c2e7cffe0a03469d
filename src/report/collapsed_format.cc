#include <fmt/format.h>

#include "base/text.h"
#include "report/formats.h"
#include "report/stacks.h"

namespace heapcensus {
namespace {

/// A semicolon would end the frame.
std::string FrameName(std::string_view name) {
  std::string frame;
  for (const char c : Printable(name)) frame += c == ';' ? std::string("\\u003b") : std::string(1, c);
  return frame;
}

}  // namespace

std::string FormatCollapsed(const Report& report) {
  std::string out;
  ForEachStack(report.census, [&](const std::vector<StackLine>& stack, std::uint64_t bytes) {
    for (const StackLine& line : stack) out += FrameName(line.text) + (&line == &stack.back() ? ' ' : ';');
    out += fmt::format("{}\n", bytes);
  });
  return out;
}

}  // namespace heapcensus
