#include "test/support/java_process.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <atomic>
#include <sstream>

#include "base/text.h"
#include "system/proc_file.h"

namespace heapcensus::test {

std::string AgentPath(const std::string& request) {
  return "-agentpath:" + Built("libheapcensus.so") + (request.empty() ? "" : '=' + request);
}

Launch Server(const std::string& name) {
  std::string path = Built("fixtures") + ':' + Built("server-fixtures");
  const std::string jars = ReadFile(Source("java-fixtures/servers/jars.txt"));
  for (const std::string_view jar : Split(jars, '\n'))
    path += ":/usr/share/java/" + std::string(jar) + ".jar";
  return {{}, {"-cp", path, name}};
}

Words JavaCommand(const Launch& launch) {
  const Words java{launch.config.Home().value() / "bin/java", "-XX:+StartAttachListener", "-cp",
                   Built("fixtures") + ':' + Built("heapcensus.jar") + ":/usr/share/java/h2.jar"};
  const Words quiet = launch.config.jdk >= 21 ? Words{"-XX:+EnableDynamicAgentLoading"} : Words{};
  return launch.prefix + java + quiet + launch.config.Arguments() + launch.arguments;
}

JavaProcess::JavaProcess(const Launch& launch) : Process(JavaCommand(launch)), library_(launch.library) {
  AwaitOut("ready\n");
  WaitUntil("the attach socket", [&] { return std::filesystem::exists(SocketPath()); });
}

JavaProcess::~JavaProcess() {
  // A killed JVM leaves it behind.
  unlink(SocketPath().c_str());
}

std::string JavaProcess::Attach(const Words& operation) const {
  const Descriptor connection(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_un address{AF_UNIX, {}};
  SocketPath().copy(address.sun_path, sizeof address.sun_path - 1);
  std::string message("1\0", 2);
  for (std::size_t i = 0; i < 4; ++i) message += (i < operation.size() ? operation[i] : "") + '\0';
  const timeval limit{600, 0};
  if (connect(connection.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 ||
      setsockopt(connection.get(), SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit) != 0 ||
      send(connection.get(), message.data(), message.size(), MSG_NOSIGNAL) < 0) {
    throw std::runtime_error("cannot attach: " + Out() + Err());
  }
  std::string answer;
  std::array<char, 4096> buffer{};
  for (ssize_t length = 0; (length = read(connection.get(), buffer.data(), buffer.size())) != 0;) {
    if (length < 0) throw std::runtime_error("the JVM does not answer: " + answer + Out() + Err());
    answer.append(buffer.data(), static_cast<std::size_t>(length));
  }
  return answer;
}

int JavaProcess::Load(const std::string& request) const {
  const std::string answer = Attach({"load", library_, "true", request});
  const std::vector<std::string_view> lines = Split(answer, '\n');
  const auto code = lines.size() < 2 ? std::nullopt : LeadingNumber(Split(lines[1], ' ').back());
  if (!code) throw std::runtime_error("the attach failed: " + answer + Out() + Err());
  return static_cast<int>(*code);
}

std::string JavaProcess::AskForText(const std::string& request) const {
  static std::atomic<int> number = 0;
  const std::string path = folder() / ("report-" + std::to_string(++number));
  if (Load(request + ",file=" + path) != 0) throw std::runtime_error(request + " failed: " + Err());
  return ReadFile(path);
}

Json JavaProcess::Ask(const std::string& request) const {
  return Json::parse(AskForText(request + ",format=json"));
}

Json JavaProcess::ClassHistogram() const {
  Json report{{"classes", Json::array()}};
  std::uint64_t filler_bytes = 0;
  std::istringstream lines(Attach({"jcmd", "GC.class_histogram"}));
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    std::string rank;
    std::string name;
    std::uint64_t count = 0;
    std::uint64_t bytes = 0;
    if (!(words >> rank >> count >> bytes)) continue;
    if (rank == "Total") report["totals"] = {{"count", count}, {"bytes", bytes - filler_bytes}};
    if (line.find("jdk.internal.vm.Filler") != std::string::npos) filler_bytes += bytes;
    if (words >> name) report["classes"].push_back({{"name", name}, {"count", count}, {"bytes", bytes}});
  }
  return report;
}

std::vector<Json> RowsNamed(const Json& rows, const std::string& name) {
  std::vector<Json> found;
  for (const Json& row : rows) {
    const std::string its = row.at("name");
    if (name.ends_with('*') ? its.starts_with(name.substr(0, name.size() - 1)) : its == name)
      found.push_back(row);
  }
  return found;
}

Json Row(const Json& report, const std::string& name) {
  const std::vector<Json> rows = RowsNamed(report.at("classes"), name);
  if (rows.size() != 1) throw std::runtime_error(std::to_string(rows.size()) + " rows are named " + name);
  return rows[0];
}

}  // namespace heapcensus::test
