#include "cli/arguments.h"

#include <getopt.h>

#include <algorithm>
#include <cctype>
#include <span>

#include "base/failure.h"
#include "base/text.h"
#include "request/grammar.h"
#include "request/values.h"

namespace heapcensus::cli {
namespace {

constexpr int kOperand = 1;  // What getopt_long gives for one, with a leading '-' in its options.
constexpr int kLongOption = 256;

[[noreturn]] void RefuseFlag(std::string_view word) {
  const std::string name(
      word.substr(0, word.find('=')).substr(std::min(word.find_first_not_of('-'), word.size())));
  std::vector<std::string_view> names{"help", "version"};
  for (const OptionSpec& spec : Options()) {
    if (word.starts_with("--") && spec.is_switch() &&
        (name == spec.name || name == fmt::format("no-{}", spec.name))) {
      throw Failure(StatusCode::kBadRequest, "--{0} takes no value; write --{0} or --no-{0}", spec.name);
    }
    names.push_back(spec.name);
  }
  for (const OwnWord& own : kOwnOptions) names.push_back(own.name);
  const std::string_view nearest = name.size() > 1 ? NearestWord(name, names) : "";
  throw Failure(StatusCode::kBadRequest, "unknown option '{}'{}; heapcensus --help lists them all", word,
                nearest.empty() ? "" : fmt::format(" (did you mean --{}?)", nearest));
}

/// The long options, from the one table.
class LongOptions {
 public:
  LongOptions() {
    for (const char* name : {"help", "version", "manual"}) names_.emplace_back(name, no_argument);
    for (const OptionSpec& spec : Options()) {
      names_.emplace_back(spec.name, spec.is_switch()       ? no_argument
                                     : spec.may_stand_alone ? optional_argument
                                                            : required_argument);
      if (spec.is_switch()) names_.emplace_back(fmt::format("no-{}", spec.name), no_argument);
    }
    for (const OwnWord& own : kOwnOptions) {
      names_.emplace_back(own.name, own.value.empty() ? no_argument : required_argument);
      if (own.value.empty()) names_.emplace_back(fmt::format("no-{}", own.name), no_argument);
    }
    for (const auto& [name, argument] : names_)
      table_.push_back({name.c_str(), argument, nullptr, kLongOption});
    table_.push_back({});
  }

  const option* data() const { return table_.data(); }

 private:
  std::vector<std::pair<std::string, int>> names_;
  std::vector<option> table_;
};

/// Whether the first of the words after `--track` is its size, and not the JVM.
bool IsValue(std::span<char*> words) {
  if (words.empty()) return false;
  const std::string_view word = words[0];
  if (word.find_first_not_of("0123456789") == std::string_view::npos)
    return words.size() > 1 && words[1][0] != '-';
  return Lowercase(word) == "none" || std::isdigit(static_cast<unsigned char>(word[0])) != 0;
}

void TakeCommand(Arguments& arguments) {
  if (!arguments.command.empty() || arguments.operands.empty()) return;
  const std::string word = Lowercase(arguments.operands[0]);
  std::vector<std::string_view> names;
  names.reserve(kOwnCommands.size() + Commands().size());
  for (const OwnWord& own : kOwnCommands) names.push_back(own.name);
  for (const CommandSpec& spec : Commands()) names.push_back(spec.name);
  if (std::count(names.begin(), names.end(), word) > 0) {
    arguments.command = word;
    arguments.operands.erase(arguments.operands.begin());
  } else if (arguments.operands.size() > 1) {
    const std::string_view nearest = NearestWord(word, names);
    throw Failure(StatusCode::kBadRequest,
                  "'{}' is no command{}; give one command, then --key value options, then one JVM",
                  arguments.operands[0], nearest.empty() ? "" : fmt::format(" (did you mean {}?)", nearest));
  }
}

}  // namespace

Arguments ParseArguments(int count, char** words) {
  const LongOptions long_options;
  std::string letters = "-:hV";
  for (const ShortFlag& flag : kShortFlags) letters += {flag.letter, ':'};
  Arguments arguments;
  opterr = 0;
  while (optind < count) {
    const std::string_view word = words[optind];
    int index = 0;
    const int found = getopt_long(count, words, letters.c_str(), long_options.data(), &index);
    if (found == -1) break;
    if (found == ':')
      throw Failure(StatusCode::kBadRequest, "{} needs a value; heapcensus --help shows what it takes", word);
    std::string name = found == 'h' ? "help" : found == 'V' ? "version" : "";
    for (const ShortFlag& flag : kShortFlags) name = found == flag.letter ? flag.option : name;
    // No abbreviations: a later option would take their meaning away.
    if (found == kLongOption && word.substr(2, word.find('=') - 2) == long_options.data()[index].name) {
      name = long_options.data()[index].name;
    }
    if (found == kOperand) {
      arguments.operands.emplace_back(word);
    } else if (name.empty()) {
      RefuseFlag(word);
    } else if (name == "help" || name == "version" || name == "manual") {
      arguments.command = name;
    } else {
      if (found == kLongOption && long_options.data()[index].has_arg == optional_argument &&
          optarg == nullptr && IsValue({words + optind, words + count}))
        optarg = words[optind++];
      const bool is_dash = name == "file" && optarg != nullptr && std::string_view(optarg) == "-";
      arguments.options.push_back(
          {name, optarg == nullptr ? std::nullopt : std::optional<std::string>(is_dash ? "stdout" : optarg)});
    }
  }
  arguments.operands.insert(arguments.operands.end(), words + std::min(optind, count), words + count);
  TakeCommand(arguments);
  return arguments;
}

std::optional<std::string> Arguments::Take(std::string_view name) {
  std::optional<std::string> last;
  std::erase_if(options, [&](const Option& given) {
    const bool is_off = given.name == fmt::format("no-{}", name);
    if (is_off || given.name == name) last = given.value.value_or(is_off ? "off" : "on");
    return is_off || given.name == name;
  });
  return last;
}

std::optional<std::uint32_t> Arguments::TakeNumber(std::string_view name, std::uint32_t least,
                                                   std::uint32_t most) {
  const std::optional<std::string> text = Take(name);
  const std::optional<std::uint32_t> number = text ? ParseInteger(*text, most) : std::nullopt;
  if (text && (!number || *number < least))
    throw Failure(StatusCode::kBadRequest, "--{} takes a whole number from {} to {}, not '{}'", name, least,
                  most, *text);
  return number;
}

std::string Arguments::RequestText(std::string_view first) const {
  std::string text(first);
  for (const auto& [name, given] : options) {
    if (std::ranges::count(kOwnOptions, name, &OwnWord::name) > 0)
      throw Failure(StatusCode::kBadRequest,
                    "this command does not take --{}; heapcensus --help says which does", name);
    std::string value = given.value_or("");
    if (value.find_first_of("\r\n") != std::string::npos) {
      throw Failure(StatusCode::kBadRequest,
                    "the value of --{} has a line break; remove it, or write * in its place in a name", name);
    }
    ReplaceAll(value, ",", "\\,");
    if (value.ends_with('\\')) value += ' ';  // It must not escape the next comma.
    text += fmt::format("{}{}{}{}", text.empty() ? "" : ",", name, given ? "=" : "", value);
  }
  return text;
}

Request Arguments::ToRequest(std::string_view first) const {
  const Result<Request> request = ParseRequest(RequestText(first));
  ThrowIfFailed(request.status());
  return *request;
}

void Arguments::AllowOnly(std::initializer_list<std::string_view> names) const {
  for (const Option& given : options) {
    if (std::count(names.begin(), names.end(), given.name) > 0) continue;
    throw Failure(StatusCode::kBadRequest, "{} does not take --{}{}{}", command, given.name,
                  names.size() == 0 ? "" : "; it takes --", fmt::join(names, ", --"));
  }
}

}  // namespace heapcensus::cli
