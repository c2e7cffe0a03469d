#include "hotspot/visit_ring.h"

#include <fmt/compile.h>
#include <unistd.h>

namespace heapcensus::hotspot {
namespace {

std::array<VisitRing, kMostReaders> rings;

template <class Format, class... Args>
void PrintLine(int descriptor, const Format& format, const Args&... args) {
  std::array<char, 320> line{};
  char* end = fmt::format_to_n(line.data(), line.size() - 1, format, args...).out;
  std::replace(line.data(), end, '\n', '?');
  *end++ = '\n';
  [[maybe_unused]] const ssize_t written =
      write(descriptor, line.data(), static_cast<std::size_t>(end - line.data()));
}

void PrintVisit(int descriptor, std::uint64_t number, const VisitRing::Visit& visit) {
  const Address address = visit.address;
  const std::uint64_t header = visit.header;
  const ClassShape* shape = visit.shape;
  const std::string_view name = shape == nullptr ? "(unread)" : shape->name.substr(0, 200);
  if (shape != nullptr && shape->is_array()) {
    PrintLine(descriptor, FMT_COMPILE("  #{} address={:#x} header={:#018x} class={} length={}"), number,
              address, header, name, std::uint32_t{visit.length});
  } else {
    PrintLine(descriptor, FMT_COMPILE("  #{} address={:#x} header={:#018x} class={}"), number, address,
              header, name);
  }
}

}  // namespace

VisitRing& RingOfThread(std::size_t thread) { return rings.at(thread); }

void PrintVisitRings(int descriptor) {
  for (std::size_t thread = 0; thread < rings.size(); ++thread) {
    const std::uint64_t count = rings[thread].count;
    if (count == 0) continue;
    // The line feed ends any message that the fault cut short.
    PrintLine(descriptor, FMT_COMPILE("{}"), "");
    PrintLine(descriptor, FMT_COMPILE("the last objects that reader {} visited, oldest first:"), thread + 1);
    for (std::uint64_t i = count - std::min<std::uint64_t>(count, VisitRing::kSize); i < count; ++i) {
      PrintVisit(descriptor, i + 1, rings[thread].visits[i % VisitRing::kSize]);
    }
  }
}

}  // namespace heapcensus::hotspot
