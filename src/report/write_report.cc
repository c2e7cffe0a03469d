#include <array>

#include "base/failure.h"
#include "report/formats.h"

namespace heapcensus {

std::string_view NameOf(Trigger trigger) {
  constexpr std::array kNames{"attach", "signal", "api"};
  return kNames.at(static_cast<std::size_t>(trigger));
}

Status WriteReport(const Report& report, Format format, Output& output) {
  return Guarded([&] {
    ThrowIfFailed(output.Write(format == Format::kJson ? FormatJson(report) : FormatText(report)));
    ThrowIfFailed(output.Finish());
  });
}

}  // namespace heapcensus
