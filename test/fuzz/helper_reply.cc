// A helper with damaged memory may send anything. Findings that are accepted must survive being sent again.

#include "base/failure.h"
#include "helper/messages.h"
#include "test/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace heapcensus;
  using namespace heapcensus::helper;
  const std::optional<Message> message = ParseMessage(TextOf(data, size));
  if (!message) return 0;
  const Status status = Guarded([&] {
    if (message->kind == MessageKind::kRows) DecodeRows(message->body);
    if (message->kind == MessageKind::kThreads) DecodeThreads(message->body);
    if (message->kind == MessageKind::kEnd) static_cast<void>(DecodeEnd(message->body));
    if (message->kind != MessageKind::kFindings) return;
    const std::string line = EncodeFindings(DecodeFindings(message->body));
    Require(EncodeFindings(DecodeFindings(line)) == line);
  });
  Require(status.code() != StatusCode::kInternal);
  return 0;
}
