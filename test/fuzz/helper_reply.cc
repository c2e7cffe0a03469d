// A helper with damaged memory may send anything. What is accepted must survive being sent again.

#include "hotspot/helper_reply.h"

#include "test/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace heapcensus::hotspot;
  const std::optional<Reply> reply = DecodeReply(TextOf(data, size));
  if (!reply) return 0;
  const std::string line = EncodeReply(*reply);
  const std::optional<Reply> again = DecodeReply(line);
  Require(again && EncodeReply(*again) == line);
  return 0;
}
