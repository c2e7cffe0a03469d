#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <unordered_map>

namespace heapcensus {

/// A text, by its number in Labels. 0 is the empty text.
using Label = std::uint32_t;

/// The names of classes and fields, each stored once. Classes of one name in several loaders share a label,
/// which is what merges the leaks of a redeployed application.
class Labels {
 public:
  Labels() { Of(""); }

  Label Of(const std::string& text) {
    const auto [found, is_new] = numbers_.emplace(text, static_cast<Label>(texts_.size()));
    if (is_new) texts_.push_back(&found->first);
    return found->second;
  }

  const std::string& operator[](Label label) const { return *texts_[label]; }

 private:
  std::unordered_map<std::string, Label> numbers_;
  std::deque<const std::string*> texts_;
};

}  // namespace heapcensus
