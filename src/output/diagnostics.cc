#include "output/diagnostics.h"

#include <unistd.h>

#include "base/failure.h"
#include "base/text.h"
#include "heapcensus/output.h"

namespace heapcensus {

void Diagnose(std::string_view message) noexcept {
  static_cast<void>(Guarded([&] {
    StreamOutput error(STDERR_FILENO, "stderr", std::chrono::seconds(1));
    ThrowIfFailed(error.Write("heapcensus: " + Printable(message) + '\n'));
  }));
}

}  // namespace heapcensus
