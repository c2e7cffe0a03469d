#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace heapcensus {

/// `*` stands for any text, a dot for `$` too, and a slash for a dot too.
bool GlobMatches(std::string_view pattern, std::string_view name);

/// A value of `class=`, `include=` or `exclude=`.
class ClassPattern {
 public:
  explicit ClassPattern(std::string_view text);

  /// `name` is a Java name, as reports print it.
  bool Matches(std::string_view name) const;

  /// Up to three of `names` that the user may have meant, nearest first.
  std::vector<std::string> Nearest(const std::vector<std::string_view>& names) const;

 private:
  std::string pattern_;
  bool whole_name_only_ = false;
};

}  // namespace heapcensus
