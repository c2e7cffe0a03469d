// A client that sends the input and closes its side gets one line for each request, and is let go.

#include <sys/socket.h>

#include <array>

#include "control/connection.h"
#include "request/grammar.h"
#include "test/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace heapcensus;
  std::array<int, 2> ends{};
  Require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()) == 0);
  const Descriptor client(ends[0]);
  Connection connection(Descriptor{ends[1]}, Trigger::kSocket, std::make_shared<Doorbell>());
  const RequestHandler handler = [](const std::shared_ptr<Exchange>& exchange) {
    Require(exchange->text.size() <= kMaxRequestBytes && exchange->text.find('\n') == std::string::npos);
    ThrowIfFailed(ParseRequest(exchange->text).status());
    exchange->Answer("ok\n");
  };
  std::string_view unsent = TextOf(data, size);
  std::string answers;
  for (bool open = true; open;) {
    // In pieces whose size the input chooses.
    const std::size_t piece =
        unsent.empty() ? 0 : 1 + static_cast<unsigned char>(unsent[0]) * (size / 256 + 1) % 5000;
    const ssize_t sent = send(client.get(), unsent.data(), std::min(piece, unsent.size()), MSG_NOSIGNAL);
    if (sent > 0) unsent.remove_prefix(static_cast<std::size_t>(sent));
    if (unsent.empty()) shutdown(client.get(), SHUT_WR);
    open = connection.Advance(connection.Interest().events, handler);
    std::array<char, 4096> buffer{};
    for (ssize_t got = 0; (got = recv(client.get(), buffer.data(), buffer.size(), 0)) > 0;) {
      answers.append(buffer.data(), static_cast<std::size_t>(got));
    }
  }
  for (std::string_view rest = answers; !rest.empty(); rest.remove_prefix(rest.find('\n') + 1)) {
    Require(rest.starts_with("ok\n") || rest.starts_with("error 1: ") ||
            rest.starts_with(R"({"error":{"code":1,)"));
    Require(rest.find('\n') != std::string_view::npos);
  }
  return 0;
}
