#include "cli/manual.h"

#include <fmt/format.h>

#include "cli/arguments.h"
#include "request/grammar.h"

namespace heapcensus::cli {
namespace {

struct Topic {
  std::string title;
  std::vector<std::pair<std::string, std::string>> entries;
};

constexpr std::string_view kPurpose = "what fills a JVM's heap, and who holds it";
constexpr std::array kForms{"heapcensus [COMMAND] [OPTION]... PID|MAIN-CLASS|SOCKET|HEAP.hprof",
                            "heapcensus inspect [OPTION]... ID|CLASS HEAP.hprof|PID",
                            "heapcensus query [OPTION]... SQL HEAP.hprof|PID",
                            "heapcensus mcp [OPTION]... [HEAP.hprof|PID]",
                            "heapcensus list",
                            "heapcensus diff [OPTION]... BEFORE.json [AFTER.json]",
                            "heapcensus render [OPTION]... SAVED.json"};
constexpr std::string_view kRemarks =
    "SIZE takes k, m or g. TIME takes ms, s, m or h, or is none.\n"
    "An option that names a trigger arms the request in the JVM, and prints what is armed.\n";

Topic OptionsTopic() {
  Topic topic{"Options", {}};
  for (const OptionSpec& spec : Options()) {
    std::string form = fmt::format("--{}{}{}", spec.name, spec.is_switch() ? "" : " ", spec.value);
    if (spec.is_switch()) form += fmt::format(", --no-{}", spec.name);
    for (const ShortFlag& flag : kShortFlags) {
      if (flag.option == spec.name) form = fmt::format("-{}, {}", flag.letter, form);
    }
    topic.entries.emplace_back(form, spec.summary);
  }
  for (const OwnWord& own : kOwnOptions)
    topic.entries.emplace_back(own.value.empty() ? fmt::format("--{0}, --no-{0}", own.name)
                                                 : fmt::format("--{} {}", own.name, own.value),
                               own.summary);
  topic.entries.insert(topic.entries.end(), {{"-h, --help", "this text"}, {"-V, --version", "the version"}});
  return topic;
}

std::vector<Topic> Topics() {
  Topic commands{"Commands", {}};
  for (const CommandSpec& spec : Commands()) commands.entries.emplace_back(spec.name, spec.summary);
  for (const OwnWord& own : kOwnCommands) commands.entries.emplace_back(own.name, own.summary);
  return {
      {"Examples",
       {{"heapcensus memory 4242", "what is wrong, in the heap or outside it"},
        {"heapcensus suspects 4242", "name the leak"},
        {"heapcensus paths --class Session app.jar", "the fields that hold the sessions"},
        {"heapcensus -f heap.html 4242", "a page to send to a colleague"},
        {"heapcensus -f a.json 4242", "save a report, to compare later"},
        {"heapcensus diff a.json b.json", "what grew"},
        {"heapcensus dump -f heap.hprof.gz 4242", "a heap dump, without the pause"},
        {"heapcensus suspects heap.hprof.gz", "name the leak in any heap dump"},
        {"heapcensus explore --values 4242", "browse its objects"},
        {"heapcensus inspect 0x7ff3a0 heap.hprof", "one object, and what refers to it"},
        {"heapcensus waste 4242", "what could be freed without a leak"},
        {"heapcensus --track 4242", "from now on, reports name the allocating line"},
        {"heapcensus --oom --threshold 85% 4242", "report in the JVM's log when its heap fills"}}},
      commands,
      OptionsTopic(),
      {"Environment",
       {{"HEAPCENSUS_LIBRARY", "the path of the library, if it is neither beside the command nor in ../lib"},
        {"TMPDIR", "where a dump is unpacked, or taken to for inspect, query, explore and mcp"},
        {"XDG_CACHE_HOME", "the indexes of dumps are in heapcensus/index below it (default ~/.cache)"},
        {"NO_COLOR", "no colour, if it is set and not empty"}}},
      {"Exit status",
       {{"0", "done; a report that was cut down says so"},
        {"1", "a bad option, or a saved report that cannot be read"},
        {"2", "no loaded class matches --class"},
        {"3", "a file cannot be read or written"},
        {"4", "no report fits the budgets"},
        {"5", "this JVM cannot do it, or is shutting down"},
        {"6", "a fault in heapcensus"},
        {"7", "the JVM cannot be found or reached"},
        {"130", "interrupted"}}}};
}

std::string Roff(std::string_view text) {
  std::string escaped = "\\&";
  for (const char c : text) escaped += c == '-' ? "\\-" : c == '\\' ? "\\e" : std::string(1, c);
  return escaped;
}

}  // namespace

std::string UsageText() {
  std::string text = fmt::format("heapcensus: {}\n\nUsage\n  {}\n", kPurpose, fmt::join(kForms, "\n  "));
  for (const Topic& topic : Topics()) {
    constexpr std::size_t kWidestForm = 42;
    std::size_t width = 0;
    for (const auto& entry : topic.entries) width = std::max(width, entry.first.size());
    if (width > kWidestForm) width = 28;
    text += '\n' + topic.title + '\n';
    for (const auto& [form, meaning] : topic.entries) {
      if (form.size() > width) text += "  " + form + '\n';
      text += fmt::format("  {:<{}}  {}\n", form.size() > width ? "" : form, width, meaning);
    }
  }
  return fmt::format("{}\n{}", text, kRemarks);
}

std::string ManualPage() {
  std::string page = fmt::format(".TH HEAPCENSUS 1 \"\" \"heapcensus " HEAPCENSUS_VERSION
                                 "\"\n.SH NAME\nheapcensus \\- {}\n.SH SYNOPSIS\n.nf\n",
                                 kPurpose);
  for (const char* form : kForms) page += Roff(form) + '\n';
  page += fmt::format(
      ".fi\n.SH DESCRIPTION\nAttaches to a running JVM, and reports counts, retained sizes and the fields "
      "that hold the\n"
      "memory. It needs no JDK, writes no heap dump, and on most JVMs pauses for milliseconds.\n.PP\n{}",
      kRemarks);
  for (Topic& topic : Topics()) {
    for (char& c : topic.title) c = static_cast<char>(std::toupper(c));
    page += ".SH " + topic.title + '\n';
    for (const auto& [form, meaning] : topic.entries)
      page += fmt::format(".TP\n\\fB{}\\fR\n{}\n", Roff(form), Roff(meaning));
  }
  return page;
}

}  // namespace heapcensus::cli
