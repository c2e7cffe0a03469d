#include <sys/stat.h>

#include <filesystem>

#include "base/text.h"
#include "cli/arguments.h"
#include "cli/ask.h"
#include "cli/dump_files.h"
#include "cli/jvm_process.h"
#include "cli/look_inside.h"
#include "cli/manual.h"
#include "cli/present.h"
#include "cli/saved.h"
#include "output/diagnostics.h"
#include "request/grammar.h"
#include "request/spelling.h"

namespace heapcensus::cli {
namespace {

void List(const Arguments& arguments) {
  arguments.AllowOnly({});
  if (!arguments.operands.empty()) throw Failure(StatusCode::kBadRequest, "list takes no operand");
  ListJvms().empty() ? Diagnose(Trim(JvmsText())) : Print(JvmsText());
}

/// An armed request outlives the command, so the JVM writes its files itself.
void MakePathsAbsolute(Arguments& arguments, const std::optional<JvmProcess>& jvm) {
  for (auto& [name, value] : arguments.options) {
    const std::string word = Lowercase(value.value_or(""));
    if (!(name == "file" && word != "stdout" && word != "stderr") && !(name == "socket" && word != "none"))
      continue;
    if (jvm && !jvm->SharesOurFiles()) {
      Diagnose(fmt::format("JVM {} has files of its own, so {} is its path, to be found under {}", jvm->pid,
                           *value, jvm->ProcPath(value->starts_with('/') ? "root" : "cwd")));
    } else if (!value->starts_with('/')) {
      std::string folder = std::filesystem::current_path();
      ReplaceAll(folder, "%", "%%");
      value = folder + '/' + *value;
    }
  }
}

void Ask(Arguments arguments) {
  const std::string command = arguments.command.empty() ? "histogram" : arguments.command;
  const DumpOptions dump_options(arguments);
  Request request = arguments.ToRequest(command);
  if (arguments.operands.size() != 1) {
    throw Failure(StatusCode::kBadRequest,
                  "give one JVM, as in heapcensus {} 4242; heapcensus list shows them", command);
  }
  const std::string target = arguments.operands[0];
  struct stat file {};
  const bool is_socket = stat(target.c_str(), &file) == 0 && S_ISSOCK(file.st_mode);
  if (NamesFile(target)) {
    CheckForDump(request, target);
    CheckFile(request, 0);
    return Present({OpenDump(target, dump_options).Ask(TaskOf(request, Trigger::kFile)).report}, request, 0);
  }
  std::optional<DumpReceiver> receiver;
  const std::optional<JvmProcess> jvm = is_socket ? std::nullopt : std::optional(FindJvm(target));
  if (NamesTrigger(request)) {
    MakePathsAbsolute(arguments, jvm);
    request.format =
        request.file == "stdout" && FormatOf(request) == Format::kJson ? Format::kJson : Format::kText;
    request.file = "stdout";
  } else {
    if (request.command == Command::kDump) {
      receiver.emplace(request, PathOf(request, jvm ? jvm->pid : 0));
    } else {
      CheckFile(request, jvm ? jvm->pid : 0);
    }
    std::erase_if(arguments.options, [](const Arguments::Option& option) { return option.name == "file"; });
    // The answer comes as JSON, but a page needs more in it than a table does.
    arguments.options.push_back({"format", std::string(NameOf(FormatOf(request)))});
  }
  const std::string text = arguments.RequestText(command);
  DumpReceiver* to = receiver ? &*receiver : nullptr;
  const std::vector<Report> reports = jvm ? AskJvm(*jvm, text, to) : AskSocket(target, text, to);
  if (receiver) {
    receiver->Finish();
    return Diagnose(reports.at(0).message);
  }
  if (!reports.empty() && !reports[0].message.empty())
    request.file = "stdout";  // No report, so not for its file.
  Present(reports, request, jvm ? jvm->pid : reports.at(0).jvm.pid);
}

int Main(int count, char** words) {
  const Status status = Guarded([&] {
    const Arguments arguments = ParseArguments(count, words);
    if (count <= 1) {
      fmt::print(stderr, "{}\n", UsageText());
      throw Failure(StatusCode::kBadRequest, "give a JVM; heapcensus list shows them");
    }
    if (arguments.command == "help") return Print(UsageText());
    if (arguments.command == "version") return Print("heapcensus " HEAPCENSUS_VERSION "\n");
    if (arguments.command == "manual") return Print(ManualPage());
    if (arguments.command == "list") return List(arguments);
    if (arguments.command == "render") return Render(arguments);
    if (arguments.command == "diff") return Diff(arguments);
    if (arguments.command == "inspect") return Inspect(arguments);
    if (arguments.command == "query") return Query(arguments);
    if (arguments.command == "explore") return Explore(arguments);
    if (arguments.command == "mcp") return ServeMcp(arguments);
    Ask(arguments);
  });
  if (!status.ok()) Diagnose(WithFlags(status.message()));
  return static_cast<int>(status.code());
}

}  // namespace
}  // namespace heapcensus::cli

int main(int count, char** words) { return heapcensus::cli::Main(count, words); }
