#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace heapcensus {

enum class LinkKind : std::uint8_t {
  kNone,  ///< No single reference, as for a root.
  kField,
  kStaticField,
  kElement,
  kLocal,
  kItsClass,
  kItsLoader,
  kLoadedClass,
  kKeptByJvm,
  kFurther,  ///< Any number of references that are not listed.
};

/// A kind of reference.
struct Link {
  LinkKind kind = LinkKind::kNone;
  std::string name =
      {};  ///< Of the field, with its class if it is static; or of a local's method, if that is known.
  bool is_own = false;      ///< The user's code has it.
  bool has_copies = false;  ///< Of a static field: its class is in several loaders.

  auto operator<=>(const Link&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm.
};

/// A reference as the source code has it, whichever object it lies in.
struct FieldName {
  std::string owner;  ///< The class; empty for a static field and for a method's local variables.
  Link link;
};

/// What a class has to do with collections.
enum class Role : std::uint8_t {
  kPlain,
  kCollection,
  kPart,  ///< A node, a segment or a wrapper of one.
};

/// A kind of object.
struct Type {
  std::string name = {};
  bool is_class_object = false;  ///< Then `name` is the class that it stands for.
  Role role = Role::kPlain;

  auto operator<=>(const Type&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm.
};

/// A Link or a Type, by its number. 0 is the empty one.
using Label = std::uint32_t;

template <class Value>
class LabelTable {
 public:
  LabelTable() { Of({}); }

  Label Of(const Value& value) {
    const auto [found, is_new] = numbers_.try_emplace(value, static_cast<Label>(values_.size()));
    if (is_new) values_.push_back(&found->first);
    return found->second;
  }

  const Value& operator[](Label label) const { return *values_[label]; }

 private:
  std::map<Value, Label> numbers_;
  std::vector<const Value*> values_;
};

/// Classes of one name in several loaders share a label, which is what merges the leaks of a redeployed
/// application.
struct Labels {
  LabelTable<Link> links;
  LabelTable<Type> types;
};

}  // namespace heapcensus
