#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "base/cancellation.h"
#include "base/clock.h"
#include "base/descriptor.h"
#include "base/line_reader.h"
#include "heapcensus/report.h"
#include "system/doorbell.h"

namespace heapcensus {

/// One request of a client, and its answer, which any thread may give.
class Exchange {
 public:
  Exchange(std::string request_text, bool in_json, Trigger by, std::shared_ptr<const Doorbell> bell,
           const Cancellation* parent)
      : text(std::move(request_text)),
        json(in_json),
        trigger(by),
        cancellation(parent),
        bell_(std::move(bell)) {}

  /// Call one of these, once.
  void Answer(std::string reply);
  void Refuse(const Status& failure, bool as_json);

  const std::string text;
  const bool json;  ///< The client wants JSON, whatever the request says.
  const Trigger trigger;
  Cancellation cancellation;  ///< Cancelled when the client has gone.
  Descriptor passed;  ///< Invalid unless the client sent one with the request. It is closed with the answer.

 private:
  friend class Connection;

  std::shared_ptr<const Doorbell> bell_;
  std::string reply_;
  std::atomic<bool> answered_ = false;
};

using RequestHandler = std::function<void(const std::shared_ptr<Exchange>&)>;

/// One client. It has one request under way at a time, and nothing more is read until it has taken the
/// answer.
class Connection {
 public:
  /// `cancellation` may be null. It cancels this client's requests too.
  Connection(Descriptor socket, Trigger trigger, std::shared_ptr<const Doorbell> bell,
             const Cancellation* cancellation = nullptr);
  Connection(Connection&&) = delete;
  ~Connection();

  pollfd Interest() const;
  /// Does what can be done without waiting. False once the connection is over.
  bool Advance(short events, const RequestHandler& handler);

  bool is_waiting_for_us() const { return exchange_ != nullptr; }
  Clock::time_point last_active() const { return last_active_; }

 private:
  void Receive();
  bool Send();
  void Begin(const LineReader::Line& line, const RequestHandler& handler);

  Descriptor socket_;
  Trigger trigger_;
  std::shared_ptr<const Doorbell> bell_;
  const Cancellation* cancellation_;
  LineReader reader_;
  std::shared_ptr<Exchange> exchange_;
  Descriptor passed_;
  std::string reply_;
  std::size_t sent_ = 0;
  bool json_ = false;
  bool input_ended_ = false;
  bool quitting_ = false;
  Clock::time_point last_active_ = Clock::now();
};

}  // namespace heapcensus
