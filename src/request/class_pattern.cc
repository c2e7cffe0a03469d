#include "request/class_pattern.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "base/java_names.h"
#include "base/text.h"

namespace heapcensus {
namespace {

/// Source code writes a nested class with a dot, and the JVM writes a package with a slash.
bool SameCharacter(char in_pattern, char in_name) {
  return in_pattern == in_name || (in_pattern == '.' && in_name == '$') ||
         (in_pattern == '/' && in_name == '.');
}

/// `a.b.Shop$Order`, then `Shop$Order`, then `Order`.
std::vector<std::string_view> NamesOf(std::string_view name) {
  std::vector<std::string_view> names{name};
  if (const std::size_t dot = name.rfind('.'); dot != std::string_view::npos) {
    names.push_back(name.substr(dot + 1));
  }
  for (std::size_t at = 0; (at = names.back().find('$')) != std::string_view::npos;) {
    names.push_back(names.back().substr(at + 1));
  }
  return names;
}

}  // namespace

bool GlobMatches(std::string_view pattern, std::string_view name) {
  std::size_t p = 0;
  std::size_t n = 0;
  std::size_t star = std::string_view::npos;
  std::size_t resume = 0;
  while (n < name.size()) {
    if (p < pattern.size() && pattern[p] == '*') {
      star = p++;
      resume = n;
    } else if (p < pattern.size() && SameCharacter(pattern[p], name[n])) {
      ++p;
      ++n;
    } else if (star != std::string_view::npos) {
      p = star + 1;
      n = ++resume;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', p) == std::string_view::npos;
}

ClassPattern::ClassPattern(std::string_view text)
    : pattern_(text),
      whole_name_only_(text.starts_with('[') || (text.starts_with('L') && text.ends_with(';'))) {
  if (whole_name_only_) pattern_ = JavaNameOfSignature(text);
}

bool ClassPattern::Matches(std::string_view name) const {
  if (whole_name_only_) return GlobMatches(pattern_, name);
  const std::vector<std::string_view> names = NamesOf(name);
  return std::any_of(names.begin(), names.end(), [&](auto each) { return GlobMatches(pattern_, each); });
}

std::vector<std::string> ClassPattern::Nearest(const std::vector<std::string_view>& names) const {
  std::string wanted = Lowercase(pattern_);
  std::erase(wanted, '*');
  const std::string_view wanted_simple = NamesOf(wanted).back();
  const std::size_t too_far = std::clamp<std::size_t>(wanted_simple.size() / 3, 1, 3) + 1;

  std::set<std::tuple<std::size_t, std::size_t, std::string_view>> ranked;
  for (const std::string_view name : names) {
    const std::string lower = Lowercase(name);
    const std::vector<std::string_view> forms = NamesOf(lower);
    std::size_t distance = forms.back() == wanted_simple ? too_far - 1 : too_far;  // The wrong package.
    for (const std::string_view form : forms) {
      if (form.size() < wanted.size() + too_far && wanted.size() < form.size() + too_far) {
        distance = std::min(distance, EditDistance(wanted, form));
      }
    }
    if (distance < too_far) ranked.emplace(distance, name.size(), name);
  }
  std::vector<std::string> nearest;
  for (auto it = ranked.begin(); it != ranked.end() && nearest.size() < 3; ++it) {
    nearest.emplace_back(std::get<2>(*it));
  }
  return nearest;
}

}  // namespace heapcensus
