#include "agent/control.h"

#include <thread>

#include "agent/delivery.h"
#include "agent/worker.h"
#include "control/server.h"
#include "report/formats.h"

namespace heapcensus::agent {
namespace {

constexpr std::chrono::seconds kLookForSlowClients{10};

std::atomic<ControlServer*> running_server = nullptr;

void Respond(JavaVM& vm, Service service, const Request& request, Exchange& exchange) {
  const Format format = exchange.json ? Format::kJson : FormatOf(request);
  const Status status = Guarded([&] {
    if (exchange.abandoned) return;
    const Caller caller{exchange.trigger, true,
                        [&] { return exchange.abandoned || The<Worker>().winding_down(); }};
    exchange.Answer(FormatAnswer(service(vm, request, exchange.text, caller), format));
  });
  if (!status.ok()) exchange.Refuse(status, format == Format::kJson);
}

ControlServer& StartServer(JavaVM& vm, Service service) {
  static std::mutex starting;
  const std::lock_guard lock(starting);
  if (running_server != nullptr) return *running_server;
  The<Worker>().Start(vm);
  auto server = std::make_unique<ControlServer>([&vm, service](const std::shared_ptr<Exchange>& exchange) {
    const Result<Request> parsed = ParseRequest(exchange->text);
    ThrowIfFailed(parsed.status());
    if (IsQuick(*parsed)) return Respond(vm, service, *parsed, *exchange);
    The<Worker>().Post(
        [service, request = *parsed, exchange](Jvm jvm) { Respond(jvm.vm, service, request, *exchange); });
  });
  try {
    std::thread([&serving = *server] {
      while (true) {
        if (Diagnosed([&] { serving.ServeOnce(kLookForSlowClients); }) != 0) {
          std::this_thread::sleep_for(kLookForSlowClients);
        }
      }
    }).detach();
  } catch (const std::system_error& error) {
    throw Failure(StatusCode::kUnavailable, "no thread could be started ({}); raise the limit on processes",
                  error.what());
  }
  running_server = server.release();
  return *running_server;
}

}  // namespace

void OpenSocket(JavaVM& vm, const std::string& pattern, Service service) {
  if (pattern.empty()) return CloseSocket();
  ControlServer& server = StartServer(vm, service);
  server.Listen(PathNow(pattern));
  RememberSocket(server.path());
}

void CloseSocket() {
  if (running_server != nullptr) running_server.load()->Listen("");
  RememberSocket("");
}

void OpenChannel(JavaVM& vm, const std::string& path, Service service) {
  StartServer(vm, service).Call(path);
}

std::string FormatAnswer(const std::vector<Report>& reports, Format format) {
  std::string text;
  for (const Report& report : reports) {
    text += FormatReport(report, report.has_census || format == Format::kJson ? format : Format::kText);
  }
  return text;
}

}  // namespace heapcensus::agent
