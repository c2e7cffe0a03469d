#include "base/failure.h"
#include "census/inspector.h"
#include "heapcensus/heapcensus.h"

namespace heapcensus {

Result<Report> TakeCensus(JavaVM& vm, const Request& request, Trigger trigger) {
  return GuardedResult([&] {
    Inspector& inspector = Inspector::Of(vm);
    return inspector.Run(TaskOf(request, trigger), inspector.stopping()).report;
  });
}

Status Run(JavaVM& vm, const Request& request, Output& output) {
  const Result<Report> report = TakeCensus(vm, request);
  return report.ok() ? WriteReport(*report, FormatOf(request), output) : report.status();
}

}  // namespace heapcensus
