#pragma once

#include "request/class_pattern.h"

namespace heapcensus {

/// A value of `enter=` or `return=`: a class as `class=` takes it, a dot, and a method's name with `*`.
class MethodPattern {
 public:
  explicit MethodPattern(const std::string& text)
      : text_(text), class_(text.substr(0, text.rfind('.'))), method_(text.substr(text.rfind('.') + 1)) {}

  /// `com.acme.*` is taken for a package too.
  bool MatchesClass(std::string_view name) const {
    return class_.Matches(name) || (method_ == "*" && name.starts_with(text_.substr(0, text_.size() - 1)));
  }

  /// Constructors, initializers and the compiler's own methods must be named: `<init>`, `lambda$*`.
  bool MatchesMethod(std::string_view name) const {
    const bool special = name.starts_with('<') || name.starts_with("lambda$") || name.starts_with("access$");
    return GlobMatches(method_, name) && !(special && method_.starts_with('*'));
  }

  const std::string& text() const { return text_; }

 private:
  std::string text_;
  ClassPattern class_;
  std::string method_;
};

}  // namespace heapcensus
