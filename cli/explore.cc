#include <httplib.h>

#include <mutex>
#include <random>

#include "base/text.h"
#include "cli/look_inside.h"
#include "cli/present.h"
#include "explore/web_pages.h"
#include "output/diagnostics.h"

namespace heapcensus::cli {
namespace {

std::string RandomToken() {
  std::random_device random("/dev/urandom");
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

/// In the same time, however much of it is right.
bool StartsWithSecret(std::string_view text, std::string_view secret) {
  if (text.size() < secret.size()) return false;
  int difference = 0;
  for (std::size_t i = 0; i < secret.size(); ++i) difference |= text[i] ^ secret[i];
  return difference == 0;
}

/// Another site can make its own name lead to this machine, and its pages can send requests here. A tunnel
/// may have any port.
bool IsFromThisMachine(const httplib::Request& request) {
  const std::string host = request.get_header_value("Host");
  const std::size_t port = host.find_last_not_of("0123456789");
  const std::string name =
      Lowercase(port != std::string::npos && host[port] == ':' ? host.substr(0, port) : host);
  return (name == "127.0.0.1" || name == "localhost" || name == "[::1]") &&
         (!request.has_header("Origin") || request.get_header_value("Origin") == "http://" + host);
}

}  // namespace

void Explore(Arguments arguments) {
  if (arguments.operands.size() != 1)
    throw Failure(StatusCode::kBadRequest,
                  "explore takes a dump or a pid, as in heapcensus explore heap.hprof");
  const DumpOptions options(arguments);
  auto port = static_cast<int>(arguments.TakeNumber("port", 0, 65535).value_or(0));
  AllowOnlyForLookingInside(arguments);
  Request first_page = arguments.ToRequest("suspects");
  first_page.format = Format::kHtml;

  httplib::Server server;
  server.new_task_queue = [] { return new httplib::ThreadPool(8); };
  server.set_payload_max_length(0);
  // The library's default would let a second server share the port.
  server.set_socket_options([](socket_t socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
  if (port == 0 ? (port = server.bind_to_any_port("127.0.0.1")) < 0 : !server.bind_to_port("127.0.0.1", port))
    throw Failure(StatusCode::kIoError, "cannot listen on 127.0.0.1:{}: {}; give --port another",
                  std::max(port, 0), ErrnoText(errno));

  Inside inside(arguments.operands[0], arguments, options);
  explore::WebPages pages(inside.browser, inside.file->Ask(TaskOf(first_page, Trigger::kFile)).report);
  inside.browser.Prepare();
  inside.file->ClearProgress();

  const std::string prefix = '/' + RandomToken() + '/';
  std::mutex one_at_a_time;
  server.set_default_headers(
      {{"Cache-Control", "no-store"},
       {"Referrer-Policy", "no-referrer"},
       {"X-Content-Type-Options", "nosniff"},
       {"Content-Security-Policy", "frame-ancestors 'none'; form-action 'self'; base-uri 'none'"}});
  server.set_pre_routing_handler([&](const httplib::Request& request, httplib::Response& response) {
    if (!IsFromThisMachine(request) || !StartsWithSecret(request.path, prefix) || request.method != "GET") {
      response.status = 403;
      response.set_content("Open the whole address that heapcensus explore has printed.\n", "text/plain");
      return httplib::Server::HandlerResponse::Handled;
    }
    const std::lock_guard lock(one_at_a_time);
    explore::WebPages::Page page =
        pages.Get(request.path.substr(prefix.size()), {request.params.begin(), request.params.end()});
    inside.file->ClearProgress();
    response.status = page.status;
    // In this form, the library spends no time on compressing it.
    const std::size_t bytes = page.html.size();
    response.set_content_provider(
        bytes, "text/html; charset=utf-8",
        [html = std::move(page.html)](std::size_t offset, std::size_t length, httplib::DataSink& sink) {
          const std::string_view part = std::string_view(html).substr(std::min(offset, html.size()), length);
          return !part.empty() && sink.write(part.data(), part.size());
        });
    return httplib::Server::HandlerResponse::Handled;
  });

  Print(fmt::format("http://127.0.0.1:{}{}\n", port, prefix));
  Diagnose(
      fmt::format("open that address in a browser; Ctrl-C ends this. From another machine, first run ssh -L "
                  "{0}:127.0.0.1:{0} HOST, or kubectl port-forward POD {0}",
                  port));
  if (!server.listen_after_bind())
    throw Failure(StatusCode::kIoError, "the server stopped: {}", ErrnoText(errno));
}

}  // namespace heapcensus::cli
