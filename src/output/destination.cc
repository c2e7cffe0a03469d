#include "output/destination.h"

#include <unistd.h>

#include "base/text.h"
#include "request/grammar.h"

namespace heapcensus {

Result<std::unique_ptr<Output>> OpenDestination(const Request& request, const std::string& path) {
  if (NamesStream(request)) {
    const std::string name = Lowercase(request.file);
    return std::unique_ptr<Output>(
        std::make_unique<StreamOutput>(name == "stdout" ? STDOUT_FILENO : STDERR_FILENO, name));
  }
  const Format format = FormatOf(request);
  // node_exporter reads it as another user.
  const unsigned mode = request.mode.value_or(format == Format::kPrometheus ? 0644 : 0600);
  return Appends(format) ? OpenFileOutput(path, mode) : OpenReplacingOutput(path, mode);
}

}  // namespace heapcensus
