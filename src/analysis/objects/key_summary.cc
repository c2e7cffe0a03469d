#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analysis/objects/collections.h"
#include "analysis/objects/identity.h"
#include "analysis/objects/secrets.h"
#include "base/credentials.h"
#include "base/java_names.h"
#include "base/text.h"

namespace heapcensus {
namespace {

using Parts = std::vector<Identifier>;

/// Lists the texts and numbers in an object, each under the fields that lead to it. A pair of a name and a
/// value, such as a tag, stands under that name.
void Flatten(const LiveHeap& live, Node node, const std::string& path, int depth, Parts& parts) {
  constexpr std::uint32_t kMostElements = 16;
  if (node == kNoNode || parts.size() >= std::size_t{2} * kMostElements || live.IsClassObject(node)) return;
  if (std::optional<Identifier> own = OwnValue(live, node))
    return void(parts.emplace_back(std::move(*own)).name = path);
  if (depth == 0 || (live.secrets != nullptr && live.secrets->Holds(node))) return;
  for (std::uint32_t i = 0; i < std::min(live.ReferenceCount(node), kMostElements); ++i) {
    const Node element = live.ElementOf(node, i);
    const std::optional<std::string> name =
        ShownText(live, live.Follow(element, live.FieldOf(element, "key") != nullptr ? "key" : "name"));
    const bool is_pair = name && live.FieldOf(element, "value") != nullptr;
    Flatten(live, is_pair ? live.Follow(element, "value") : element,
            fmt::format("{}[{}]", path, is_pair ? *name : std::to_string(i)), depth - 1, parts);
  }
  if (live.Array(node) || IsJdkName(live.ClassName(node)) || live.RoleOf(live.ClassOf(node)) != Role::kPlain)
    return;
  const ClassLayout& layout = live.LayoutOf(live.ClassOf(node));
  for (const FieldSpec& field : layout.fields) {
    if (Lowercase(field.name).find("hash") != std::string::npos ||
        (live.secrets != nullptr && Secrets::IsField(layout, field.name)))
      continue;
    const std::string name = path.empty() ? field.name : path + '.' + field.name;
    if (const auto number = field.type >= ValueType::kShort ? live.Number(node, field.name) : std::nullopt)
      parts.push_back({name, std::to_string(*number)});
    Flatten(live, live.Follow(node, &field), name, depth - 1, parts);
  }
}

}  // namespace

std::vector<Identifier> FieldsOfKey(const LiveHeap& live, Node key) {
  constexpr std::size_t kShown = 3;
  Parts parts;
  Flatten(live, key, "", 2, parts);
  parts.resize(std::min(parts.size(), kShown));
  return parts;
}

std::vector<Identifier> SummariseKeys(const LiveHeap& live, Node collection) {
  constexpr std::size_t kShown = 3;
  if (CountEntries(live, collection).value_or(0) < 100) return {};
  const std::vector<Entry> entries = SomeEntries(live, collection);
  std::vector<std::string> paths;
  std::map<std::string, std::map<std::pair<std::string, bool>, std::size_t>> counts;
  for (const Entry& entry : entries) {
    Parts parts;
    Flatten(live, entry.key != kNoNode ? entry.key : entry.value, "", 4, parts);
    for (const Identifier& part : parts) {
      if (!counts.contains(part.name)) paths.push_back(part.name);
      ++counts[part.name][{part.value, part.is_text}];
    }
  }
  Parts same;
  Parts differing;
  for (const std::string& path : paths) {
    const auto& [value, count] =
        *std::ranges::max_element(counts[path], {}, [](const auto& each) { return each.second; });
    if (value.first == kMasked) continue;
    if (count * 10 >= entries.size() * 9 && same.size() < kShown)
      same.push_back({path, value.first, value.second, false, Identifier::Scope::kInMost});
    if (counts[path].size() * 2 > entries.size() && differing.size() < kShown)
      differing.push_back({path, value.first, value.second, false, Identifier::Scope::kInOne});
  }
  if (!differing.empty()) same.insert(same.end(), differing.begin(), differing.end());
  return same;
}

}  // namespace heapcensus
