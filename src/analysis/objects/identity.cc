#include "analysis/objects/identity.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <string_view>
#include <utility>

#include "analysis/objects/collections.h"
#include "analysis/paths/places.h"
#include "base/java_names.h"
#include "base/text.h"

namespace heapcensus {
namespace {

bool IsSecretName(std::string_view name) {
  constexpr std::array<std::string_view, 14> kWords{
      "pass",      "pwd",        "secret",   "token",  "credential", "apikey",    "api_key",
      "accesskey", "privatekey", "authoriz", "bearer", "cookie",     "signature", "sessionid"};
  const std::string lower = Lowercase(name);
  return std::ranges::any_of(kWords,
                             [&](std::string_view word) { return lower.find(word) != std::string::npos; });
}

bool IsSecretClass(std::string_view name) {
  return !name.starts_with("java.util.") &&
         (IsSecretName(ShortName(name)) || name.find("crypto") != std::string::npos);
}

/// 2 for `name` or `id`, 1 for such a field as `queueName`, and 0 for any other.
int RankOfField(std::string_view field) {
  field.remove_prefix(std::min(field.find_first_not_of('_'), field.size()));
  if (IsSecretName(field)) return 0;
  if (field == "name" || field == "id") return 2;
  constexpr std::array<std::string_view, 8> kEndings{"Name",  "Id",    "ID",   "_id",
                                                     "_name", "Topic", "Path", "Uri"};
  constexpr std::array<std::string_view, 6> kWhole{"key", "topic", "path", "title", "label", "uri"};
  return std::ranges::count(kWhole, field) > 0 ||
                 std::ranges::any_of(kEndings, [&](std::string_view end) { return field.ends_with(end); })
             ? 1
             : 0;
}

std::optional<Identifier> OwnValue(const LiveObjects& live, Node node) {
  if (const auto text = TextIn(live, live.IsA(node, "java.lang.Enum") ? live.Follow(node, "name") : node))
    return Identifier{"", *text, true};
  const auto number = live.IsA(node, "java.lang.Number") ? live.Number(node, "value") : std::nullopt;
  return number ? std::optional(Identifier{"", std::to_string(*number), false}) : std::nullopt;
}

class IdentitySearch {
 public:
  IdentitySearch(const LiveObjects& live, Node node) : live_(live), start_(node) {
    for (const std::string& name : live.LayoutOf(live.reader.ClassOf(node)).lineage)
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

  void Look(Node node, const std::string& prefix, int depth, int score) {
    if (IsSecretClass(live_.ClassName(node))) return;
    for (const FieldSpec& field : live_.LayoutOf(live_.reader.ClassOf(node)).fields) {
      const int rank = RankOfField(field.name);
      const Node target = live_.Follow(node, &field);
      std::optional<Identifier> value = rank > 0 ? OwnValue(live_, target) : std::nullopt;
      if (const auto number =
              rank > 1 && field.type >= ValueType::kInt ? live_.Number(node, field.name) : std::nullopt)
        value = {"", std::to_string(*number), false};
      if (value && !value->value.empty()) {
        value->name = prefix + field.name;
        value->is_far = score <= -kFar;
        found_.emplace_back(score + rank + (value->is_text ? 1 : 0), *value);
      } else if (depth < 2 && target != kNoNode && target != start_ && !IsSecretName(field.name) &&
                 !IsJdkName(live_.ClassName(target)) && !IsArrayName(live_.ClassName(target)) &&
                 live_.RoleOf(live_.reader.ClassOf(target)) == Role::kPlain) {
        // What other objects refer to as well is more likely their common service than this one's name.
        const bool is_about_it = rank > 0 || (field.name.size() > 3 &&
                                              own_names_.find(Lowercase(field.name)) != std::string::npos);
        const bool is_one_of_several =
            depth == 0 && live_.marks.by_class[live_.reader.ClassOf(target)].count > 1;
        if (is_about_it || is_one_of_several || !live_.marks.shared.Contains(target))
          Look(target, prefix + field.name + '.', depth + 1, score - (is_about_it ? 1 : kFar));
      }
    }
  }

  const LiveObjects& live_;
  Node start_;
  std::string own_names_;
  std::vector<std::pair<int, Identifier>> found_;
};

/// The key under which the object at that hop is a map's value.
std::vector<Identifier> KeyAt(const LiveObjects& live, const Trail& trail, std::size_t at) {
  if (PlacesOf(trail.hops)[at] != Place::kValue) return {};
  std::vector<Identifier> keys = Identify(live, live.Follow(trail.nodes[at - 1], "key"));
  keys.resize(std::min<std::size_t>(keys.size(), 1));
  for (Identifier& key : keys) key.name = key.name.empty() ? "key" : "key." + key.name;
  return keys;
}

}  // namespace

std::optional<std::string> TextIn(const LiveObjects& live, Node node) {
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
                  kMaxValueLength) +
         (bytes.size() > kMaxValueLength * width ? "..." : "");
}

std::vector<Identifier> Identify(const LiveObjects& live, Node node) {
  if (node == kNoNode || live.reader.IsClassObject(node) ||
      live.RoleOf(live.reader.ClassOf(node)) != Role::kPlain)
    return {};
  if (const std::optional<Identifier> own = OwnValue(live, node)) return {*own};
  return IdentitySearch(live, node).Best();
}

std::optional<Identifier> CommonKeyPrefix(const LiveObjects& live, Node map) {
  constexpr std::uint64_t kLargeMap = 100;
  constexpr std::size_t kShortestPrefix = 3;
  if (CountEntries(live, map).value_or(0) < kLargeMap) return std::nullopt;
  std::optional<std::string> prefix;
  ForEachEntry(live, map, [&](const Entry& entry) {
    const std::string key = TextIn(live, entry.key).value_or("");
    prefix = prefix ? std::string(key.begin(), std::ranges::mismatch(key, *prefix).in1) : key;
    return prefix->size() >= kShortestPrefix;
  });
  if (prefix.value_or("").size() < kShortestPrefix) return std::nullopt;
  // It must not end within a character.
  while (!prefix->empty() && static_cast<unsigned char>(prefix->back()) >= 0x80 &&
         Printable(*prefix).find("\\x") != std::string::npos)
    prefix->pop_back();
  return Identifier{std::string(kKeyPrefix), *prefix, true};
}

bool KeepsSecret(const FieldName& field) {
  return IsSecretName(ShortName(field.link.name)) || IsSecretClass(field.owner);
}

bool PassesSecret(const Trail& trail, std::size_t end) {
  // The nearest field of the application's decides: a map called `tokens` has secret keys and values.
  for (std::size_t at = end + 1; at-- > 0;) {
    const Link& link = trail.hops[at].link;
    if (IsSecretName(ShortName(link.name)) || IsSecretClass(trail.hops[at].type.name)) return true;
    if (link.kind == LinkKind::kStaticField ||
        (at > 0 && link.kind == LinkKind::kField && !IsJdkName(trail.hops[at - 1].type.name) &&
         trail.hops[at - 1].type.role == Role::kPlain))
      break;
  }
  return false;
}

void LabelHops(const LiveObjects& live, const std::vector<const Trail*>& trails, Route& route) {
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
    if (is_usual(trail.nodes[at]) && !PassesSecret(trail, at)) {
      hop.values = KeyAt(live, trail, at);
      for (const Identifier& own : Identify(live, trail.nodes[at])) hop.values.push_back(own);
    }
    ++at;
  }
}

}  // namespace heapcensus
