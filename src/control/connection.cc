#include "control/connection.h"

#include <sys/socket.h>

#include <array>

#include "base/text.h"
#include "control/protocol.h"
#include "control/unix_socket.h"
#include "report/formats.h"
#include "request/grammar.h"

namespace heapcensus {
namespace {

constexpr std::chrono::seconds kSlowestReader{60};

}  // namespace

void Exchange::Answer(std::string reply) {
  passed.Close();
  reply_ = std::move(reply);
  answered_ = true;
  bell_->Ring();
}

void Exchange::Refuse(const Status& failure, bool as_json) {
  Answer(as_json
             ? FormatJsonError(failure)
             : fmt::format("error {}: {}\n", static_cast<int>(failure.code()), Printable(failure.message())));
}

Connection::Connection(Descriptor socket, Trigger trigger, std::shared_ptr<const Doorbell> bell,
                       const Cancellation* cancellation)
    : socket_(std::move(socket)),
      trigger_(trigger),
      bell_(std::move(bell)),
      cancellation_(cancellation),
      reader_(kMaxRequestBytes) {}

Connection::~Connection() {
  if (exchange_) exchange_->cancellation.Cancel("the report was cancelled");
}

pollfd Connection::Interest() const {
  const int events = !reply_.empty() ? POLLOUT : exchange_ || input_ended_ ? 0 : POLLIN;
  return {socket_.get(), static_cast<short>(events), 0};
}

bool Connection::Advance(short events, const RequestHandler& handler) {
  // A client that has only closed its sending side, as `nc -N` does, gives no POLLHUP.
  if ((events & (POLLHUP | POLLERR | POLLNVAL)) != 0) return false;
  if ((events & POLLIN) != 0) Receive();
  while (true) {
    if (exchange_) {
      if (!exchange_->answered_) return true;
      reply_ = std::move(std::exchange(exchange_, nullptr)->reply_);
      last_active_ = Clock::now();
    }
    if (!Send()) return false;
    if (!reply_.empty()) return Since(last_active_) < kSlowestReader;
    const std::optional<LineReader::Line> line = quitting_ ? std::nullopt : reader_.Next();
    if (!line) return !input_ended_ && !quitting_;
    Begin(*line, handler);
  }
}

void Connection::Receive() {
  std::array<char, 4096> buffer{};
  const ssize_t length = ReceiveWithDescriptor(socket_, buffer, passed_);
  if (length > 0) {
    reader_.Feed({buffer.data(), static_cast<std::size_t>(length)});
    last_active_ = Clock::now();
  } else if (length == 0 || (errno != EAGAIN && errno != EINTR)) {
    reader_.End();
    input_ended_ = true;
  }
}

bool Connection::Send() {
  while (sent_ < reply_.size()) {
    const ssize_t length =
        send(socket_.get(), &reply_[sent_], reply_.size() - sent_, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (length < 0) return errno == EAGAIN || errno == EINTR;
    sent_ += static_cast<std::size_t>(length);
    last_active_ = Clock::now();
  }
  std::string().swap(reply_);
  sent_ = 0;
  return true;
}

void Connection::Begin(const LineReader::Line& line, const RequestHandler& handler) {
  const std::string word = Lowercase(Trim(line.text));
  json_ = json_ || word == kReplyJson;
  quitting_ = word == "quit";
  if (!line.too_long && (word.empty() || word == kReplyJson || quitting_)) return;
  exchange_ = std::make_shared<Exchange>(line.text, json_, trigger_, bell_, cancellation_);
  exchange_->passed = std::exchange(passed_, {});
  const Status status = Guarded([&] {
    if (line.too_long) {
      throw Failure(StatusCode::kBadRequest, "the line is over {} bytes long; shorten the request",
                    Grouped(kMaxRequestBytes));
    }
    handler(exchange_);
  });
  if (!status.ok()) exchange_->Refuse(status, json_);
}

}  // namespace heapcensus
