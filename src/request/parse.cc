#include <algorithm>

#include "base/failure.h"
#include "base/text.h"
#include "heapcensus/request.h"
#include "request/grammar.h"

namespace heapcensus {
namespace {

std::vector<std::string> Items(std::string_view text) {
  std::vector<std::string> items(1);
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i).starts_with("\\,")) {
      items.back() += text[++i];
    } else if (text[i] == ',') {
      items.emplace_back();
    } else {
      items.back() += text[i];
    }
  }
  for (std::string& item : items) item = std::string(Trim(item));
  std::erase(items, "");
  return items;
}

template <class Spec>
const Spec* Find(std::span<const Spec> specs, std::string_view name) {
  const auto found = std::find_if(specs.begin(), specs.end(), [&](const Spec& s) { return s.name == name; });
  return found == specs.end() ? nullptr : &*found;
}

/// " (did you mean 'x'?)", or nothing if no word is near.
std::string Suggestion(std::string_view given, const std::vector<std::string_view>& words) {
  const std::string_view nearest = NearestWord(given, words);
  return nearest.empty() ? "" : fmt::format(" (did you mean '{}'?)", nearest);
}

[[noreturn]] void RefuseUnknown(std::string_view word) {
  if (word.starts_with('-') || word.find(' ') != std::string_view::npos) {
    throw Failure(StatusCode::kBadRequest,
                  "unknown command or option '{}'; here, items are separated by commas, as in suspects,top=5",
                  word);
  }
  std::vector<std::string_view> words;
  for (const CommandSpec& spec : Commands()) words.push_back(spec.name);
  for (const OptionSpec& spec : Options()) words.push_back(spec.name);
  throw Failure(StatusCode::kBadRequest,
                "unknown command or option '{}'{}; the request 'help' lists them all", word,
                Suggestion(word, words));
}

[[noreturn]] void RefuseValue(const OptionSpec& option, std::string_view value) {
  if (!option.expects.empty()) {
    throw Failure(StatusCode::kBadRequest, "bad value '{0}' for {1}; give {2}, as in {1}:{3}", value,
                  option.name, option.expects, option.example);
  }
  const std::vector<std::string_view> choices = Split(option.value, '|');
  throw Failure(StatusCode::kBadRequest, "bad value '{}' for {}{}; give one of {}", value, option.name,
                Suggestion(value, choices), fmt::join(choices, ", "));
}

class Parser {
 public:
  Request Parse(std::string_view text) {
    if (text.size() > kMaxRequestBytes) {
      throw Failure(StatusCode::kBadRequest,
                    "the request is over {} bytes long; shorten it, with globs for lists of classes",
                    Grouped(kMaxRequestBytes));
    }
    if (text.find('\0') != std::string_view::npos)
      throw Failure(StatusCode::kBadRequest, "the request has a NUL character; remove it");
    const std::vector<std::string> items = Items(text);
    for (const std::string& item : items) Take(item, &item == &items.back());
    if (request_.command == Command::kTree && !has_depth_) request_.depth = kTreeDepth;
    Validate(request_);
    return request_;
  }

 private:
  void Take(std::string_view item, bool is_last) {
    const std::size_t split = item.find_first_of("=:");
    const bool has_value = split != std::string_view::npos;
    const std::string_view word = Trim(item.substr(0, split));
    const std::string key = Lowercase(word);
    const bool negated = key.starts_with("no-");
    const CommandSpec* command = Find(Commands(), key);
    const OptionSpec* option = Find(Options(), std::string_view(key).substr(negated ? 3 : 0));

    if (command != nullptr) {
      TakeCommand(*command, has_value);
    } else if (option == nullptr || (negated && !option->is_switch())) {
      RefuseUnknown(word.empty() ? item : word);
    } else if (option->is_switch()) {
      if (has_value)
        throw Failure(StatusCode::kBadRequest, "{0} takes no value; write {0} or no-{0}", option->name);
      option->apply(request_, negated ? "off" : "on");
    } else if (!has_value && option->may_stand_alone) {
      option->apply(request_, option->example);
    } else if (!has_value && is_last) {
      throw Failure(StatusCode::kBadRequest,
                    "the request ends in '{0}' with no value. jcmd cuts an unquoted request at its first "
                    "'='; use colons instead, as in {0}:{1}",
                    option->name, option->example);
    } else {
      const std::string_view value = has_value ? Trim(item.substr(split + 1)) : "";
      if (value.empty())
        throw Failure(StatusCode::kBadRequest, "{0} needs a value, as in {0}:{1}", option->name,
                      option->example);
      has_depth_ = has_depth_ || option->name == "depth";
      if (!option->apply(request_, value)) RefuseValue(*option, value);
    }
  }

  void TakeCommand(const CommandSpec& command, bool has_value) {
    if (has_value) {
      throw Failure(StatusCode::kBadRequest,
                    "the command {0} takes no value; options follow a comma, as in {0},class:String",
                    command.name);
    }
    if (command_ != nullptr && command_ != &command) {
      throw Failure(StatusCode::kBadRequest,
                    "a request takes one command, and this has {} and {}; send two requests", command_->name,
                    command.name);
    }
    command_ = &command;
    request_.command = command.command;
  }

  static constexpr std::uint32_t kTreeDepth = 8;

  Request request_;
  bool has_depth_ = false;
  const CommandSpec* command_ = nullptr;
};

}  // namespace

Result<Request> ParseRequest(std::string_view text) {
  return GuardedResult([&] { return Parser().Parse(text); });
}

Format FormatOf(const Request& request) {
  const std::string file = Lowercase(request.file);
  if (request.format) return *request.format;
  if (file.ends_with(".json") || file.ends_with(".jsonl")) return Format::kJson;
  if (file.ends_with(".html") || file.ends_with(".htm")) return Format::kHtml;
  if (file.ends_with(".collapsed") || file.ends_with(".folded")) return Format::kCollapsed;
  if (file.ends_with(".pprof") || file.ends_with(".pb")) return Format::kPprof;
  return file.ends_with(".prom") ? Format::kPrometheus : Format::kText;
}

}  // namespace heapcensus
