#include "analysis/objects/identity.h"

#include <utf8cpp/utf8.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <string_view>
#include <utility>

#include "analysis/objects/collections.h"
#include "analysis/objects/secrets.h"
#include "analysis/paths/route.h"
#include "base/credentials.h"
#include "base/java_names.h"
#include "base/text.h"

namespace heapcensus {
namespace {

/// 2 for `name` or `id`, 1 for such a field as `queueName`, and 0 for any other.
int RankOfField(std::string_view field) {
  field.remove_prefix(std::min(field.find_first_not_of('_'), field.size()));

  if (field == "name" || field == "id") return 2;
  constexpr std::array<std::string_view, 8> kEndings{"Name",  "Id",    "ID",   "_id",
                                                     "_name", "Topic", "Path", "Uri"};
  constexpr std::array<std::string_view, 6> kWhole{"key", "topic", "path", "title", "label", "uri"};
  return std::ranges::count(kWhole, field) > 0 ||
                 std::ranges::any_of(kEndings, [&](std::string_view end) { return field.ends_with(end); })
             ? 1
             : 0;
}

class IdentitySearch {
 public:
  IdentitySearch(const LiveHeap& live, Node node) : live_(live), start_(node) {
    for (const std::string& name : live.LayoutOf(live.ClassOf(node)).lineage)
      own_names_ += Lowercase(ShortName(name));
    Look(node, "", 0, 0);
  }

  std::vector<Identifier> Best() {
    constexpr std::size_t kNamed = 2;
    std::ranges::stable_sort(found_, std::greater(), &std::pair<int, Identifier>::first);
    std::vector<Identifier> best;
    for (const auto& [score, identifier] : found_) {
      const bool is_new = std::ranges::count(best, identifier.value, &Identifier::value) == 0;
      if (is_new && best.size() < kNamed && score + 1 >= found_[0].first) best.push_back(identifier);
    }
    return best;
  }

 private:
  static constexpr int kFar = 4;

  /// Objects of one class share their logger, and most often the constants of an enum.
  bool IsCommonProperty(const std::string& field, Node target) const {
    const std::string type = ShortName(live_.ClassName(target));
    return live_.IsA(target, "java.lang.Enum") || type.ends_with("Logger") || type.ends_with("Log") ||
           type.ends_with("LoggerAdapter") || Lowercase(field).starts_with("logger");
  }

  void Look(Node node, const std::string& prefix, int depth, int score) {
    const ClassLayout& layout = live_.LayoutOf(live_.ClassOf(node));
    for (const FieldSpec& field : layout.fields) {
      const bool is_secret = live_.secrets != nullptr && Secrets::IsField(layout, field.name);
      const int rank = RankOfField(field.name);
      const Node target = live_.Follow(node, &field);
      std::optional<Identifier> value = rank > 0 ? OwnValue(live_, target) : std::nullopt;
      if (const auto number =
              rank > 1 && field.type >= ValueType::kInt ? live_.Number(node, field.name) : std::nullopt)
        value = {"", std::to_string(*number), false};
      if (value && !value->value.empty()) {
        if (is_secret) value = {"", std::string(kMasked), true};
        value->name = prefix + field.name;
        value->is_far = score <= -kFar;
        found_.emplace_back(score + (value->value == kMasked ? 0 : rank + (value->is_text ? 1 : 0)), *value);
      } else if (depth < 2 && target != kNoNode && target != start_ && !is_secret &&
                 !IsCommonProperty(field.name, target) && !IsJdkName(live_.ClassName(target)) &&
                 !IsArrayName(live_.ClassName(target)) &&
                 live_.RoleOf(live_.ClassOf(target)) == Role::kPlain) {
        // What other objects refer to as well is more likely their common service than this one's name.
        const bool is_about_it = rank > 0 || (field.name.size() > 3 &&
                                              own_names_.find(Lowercase(field.name)) != std::string::npos);
        const bool is_one_of_several = depth == 0 && live_.marks.by_class[live_.ClassOf(target)].count > 1;
        if (is_about_it || is_one_of_several || !live_.marks.shared.Contains(target))
          Look(target, prefix + field.name + '.', depth + 1, score - (is_about_it ? 1 : kFar));
      }
    }
  }

  const LiveHeap& live_;
  Node start_;
  std::string own_names_;
  std::vector<std::pair<int, Identifier>> found_;
};

/// The key under which the object at that hop is a map's value.
std::vector<Identifier> KeyAt(const LiveHeap& live, const Trail& trail, std::size_t at) {
  if (PlacesOf(trail.hops)[at] != Place::kValue) return {};
  std::vector<Identifier> keys = Identify(live, live.Follow(trail.nodes[at - 1], "key"));
  keys.resize(std::min<std::size_t>(keys.size(), 1));
  const Node key_object = live.Follow(trail.nodes[at - 1], "key");
  if (!OwnValue(live, key_object) && !FieldsOfKey(live, key_object).empty())
    keys = FieldsOfKey(live, key_object);
  for (Identifier& key : keys) key.name = key.name.empty() ? "key" : "key." + key.name;
  return keys;
}

}  // namespace

std::optional<std::string> TextIn(const LiveHeap& live, Node node, std::size_t most_units) {
  const std::optional<ArrayView> array =
      live.ClassName(node) == "java.lang.String" ? live.Array(live.Follow(node, "value")) : std::nullopt;
  if (!array || array->data == nullptr) return std::nullopt;
  const std::size_t width = array->type == ValueType::kChar || live.Number(node, "coder") == 1 ? 2 : 1;
  const bool big_endian = array->big_endian && array->type == ValueType::kChar;
  // Up to JDK 6, a String could be a part of its array.
  std::string_view bytes = array->bytes();
  bytes.remove_prefix(
      std::min(bytes.size(), static_cast<std::size_t>(live.Number(node, "offset").value_or(0)) * width));
  if (const auto count = live.Number(node, "count"))
    bytes = bytes.substr(0, static_cast<std::size_t>(*count) * width);
  return JavaText(bytes,
                  width == 1   ? TextCoding::kLatin1
                  : big_endian ? TextCoding::kBigEndian
                               : TextCoding::kLittleEndian,
                  most_units) +
         (bytes.size() > most_units * width ? "..." : "");
}

std::optional<std::string> ShownText(const LiveHeap& live, Node node) {
  // What shows a credential for one may come after the part that is shown.
  const std::optional<std::string> text = TextIn(live, node, kMaxNameLength);
  if (!text) return std::nullopt;
  const std::u16string units =
      utf8::utf8to16(live.secrets == nullptr ? *text : live.secrets->Mask(node, *text));
  return Utf8FromUtf16(units.substr(0, kMaxValueLength)) + (units.size() > kMaxValueLength ? "..." : "");
}

std::vector<Identifier> Identify(const LiveHeap& live, Node node) {
  if (node == kNoNode || live.IsClassObject(node) || live.RoleOf(live.ClassOf(node)) != Role::kPlain)
    return {};
  if (const std::optional<Identifier> own = OwnValue(live, node)) return {*own};
  // The name of an object in a map of tokens may be the token.
  if (live.secrets != nullptr && live.secrets->Holds(node)) return {};
  return IdentitySearch(live, node).Best();
}

std::optional<Identifier> CommonKeyPrefix(const LiveHeap& live, Node map) {
  constexpr std::uint64_t kLargeMap = 100;
  constexpr std::size_t kShortestPrefix = 3;
  if (CountEntries(live, map).value_or(0) < kLargeMap) return std::nullopt;
  std::optional<std::string> prefix;
  ForEachEntry(live, map, [&](const Entry& entry) {
    const std::string key = ShownText(live, entry.key).value_or("");
    prefix = prefix ? std::string(key.begin(), std::ranges::mismatch(key, *prefix).in1) : key;
    return prefix->size() >= kShortestPrefix;
  });
  if (prefix.value_or("").size() < kShortestPrefix || prefix == kMasked) return std::nullopt;
  // It must not end within a character.
  while (!prefix->empty() && static_cast<unsigned char>(prefix->back()) >= 0x80 &&
         Printable(*prefix).find("\\x") != std::string::npos)
    prefix->pop_back();
  return Identifier{std::string(kKeyPrefix), *prefix, true};
}

void LabelHops(const LiveHeap& live, const std::vector<const Trail*>& trails, Route& route) {
  std::map<Node, std::size_t> passes;
  for (const Trail* trail : trails) {
    for (const Node node : trail->nodes) ++passes[node];
  }
  const auto is_usual = [&](Node node) { return passes[node] * 10 >= trails.size() * 9; };
  const Trail& trail = **std::ranges::max_element(
      trails, {}, [&](const Trail* each) { return std::ranges::count_if(each->nodes, is_usual); });
  std::size_t at = 0;
  for (Hop& hop : route.hops) {
    // The route lacks the runs through lists, and the class of a static field.
    while (at < trail.hops.size() && (trail.hops[at].type != hop.type ||
                                      (hop.link.kind != LinkKind::kNone && trail.hops[at].link != hop.link)))
      ++at;
    if (at == trail.hops.size()) return;
    if (is_usual(trail.nodes[at])) {
      hop.values = KeyAt(live, trail, at);
      for (const Identifier& own : Identify(live, trail.nodes[at])) hop.values.push_back(own);
    }
    ++at;
  }
}

std::optional<Identifier> OwnValue(const LiveHeap& live, Node node) {
  if (const auto text = ShownText(live, live.IsA(node, "java.lang.Enum") ? live.Follow(node, "name") : node))
    return Identifier{"", *text, true};
  const auto number = live.IsA(node, "java.lang.Number") ? live.Number(node, "value") : std::nullopt;
  if (number && live.secrets != nullptr && live.secrets->Holds(node))
    return Identifier{"", std::string(kMasked), true};
  return number ? std::optional(Identifier{"", std::to_string(*number), false}) : std::nullopt;
}

}  // namespace heapcensus
