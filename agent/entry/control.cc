#include "agent/entry/control.h"

#include <chrono>
#include <memory>
#include <thread>

#include "agent/core/diagnosed.h"
#include "agent/jvm/threads.h"
#include "hotspot/vm_structs.h"
#include "report/formats.h"

namespace heapcensus::agent {
namespace {

constexpr std::chrono::seconds kLookForSlowClients{10};

}  // namespace

void Control::Respond(const Request& request, Exchange& exchange) {
  const Format format = exchange.json ? Format::kJson : FormatOf(request);
  const Status status = Guarded([&] {
    if (const char* reason = exchange.cancellation.reason())
      throw Failure(StatusCode::kUnavailable, "{}", reason);
    exchange.Answer(
        FormatAnswer(service_(request, exchange.text,
                              {exchange.trigger, true, &exchange.cancellation, exchange.passed.get()}),
                     format));
  });
  if (!status.ok()) exchange.Refuse(status, format == Format::kJson);
}

ControlServer& Control::Server() {
  StartWorker(vm_, context_.worker);
  const std::lock_guard lock(starting_);
  if (server_ != nullptr) return *server_;
  const auto handle = [this](const std::shared_ptr<Exchange>& exchange) {
    const Result<Request> parsed = ParseRequest(exchange->text);
    ThrowIfFailed(parsed.status());
    if (IsQuick(*parsed)) return Respond(*parsed, *exchange);
    context_.worker.Post([this, request = *parsed, exchange] { Respond(request, *exchange); });
  };
  auto server = std::make_unique<ControlServer>(handle, context_.routine);
  try {
    std::thread([&serving = *server] {
      while (true) {
        if (Diagnosed([&] { serving.ServeOnce(kLookForSlowClients); }) != 0)
          std::this_thread::sleep_for(kLookForSlowClients);
      }
    }).detach();
  } catch (const std::system_error& error) {
    throw Failure(StatusCode::kUnavailable, "no thread could be started ({}); raise the limit on processes",
                  error.what());
  }
  server_ = server.release();
  return *server_;
}

void Control::OpenSocket(const std::string& pattern) {
  if (pattern.empty()) return CloseSocket();
  ControlServer& server = Server();
  server.Listen(PathNow(pattern));
  context_.records.NoteSocket(server.path());
}

void Control::StandBy() {
  // Where this fails, the command line attaches.
  static_cast<void>(Guarded([&] {
    if (!hotspot::VmStructs(vm_).IsOn("DisableAttachMechanism")) Server().StandBy();
  }));
}

void Control::CloseSocket() {
  if (server_ != nullptr) server_.load()->Listen("");
  context_.records.NoteSocket("");
}

std::string FormatAnswer(const std::vector<Report>& reports, Format format) {
  std::string text;
  for (const Report& report : reports)
    text += FormatReport(report, report.has_census || format == Format::kJson ? format : Format::kText);
  return text;
}

}  // namespace heapcensus::agent
