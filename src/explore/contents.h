#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "analysis/live_heap.h"

namespace heapcensus::explore {

/// Null, a whole number, a fraction or a text.
using Cell = std::variant<std::monostate, std::int64_t, double, std::string>;

/// The one way from a heap's values to a page or a query. It hides and masks them before anything can
/// compare them, so a filter tells no more than a listing does.
class Contents {
 public:
  /// Longer texts are cut, and end in three dots.
  static constexpr std::size_t kLongestText = 1 << 20;

  /// A field of one class.
  struct Field {
    const FieldSpec* spec = nullptr;
    bool is_secret = false;
  };

  /// The heap's `secrets` say what is masked.
  Contents(const LiveHeap& live, bool shows_values);

  /// The instance fields of an object, or the static fields of the class that a Class object stands for.
  std::vector<Field> FieldsOf(Node node) const;
  Field FieldOf(const ClassLayout& layout, const FieldSpec& spec) const;

  /// Whether the object is a String, a box or an enum, whose value can be shown.
  bool HasValue(Node node);
  /// That value, and else the object's identifier.
  Cell Of(Node node);
  Cell Of(Node node, Field field);
  /// Of an array of primitives.
  Cell Element(Node array, std::uint32_t index);
  /// The text in an array of bytes or of characters; null for any other object.
  Cell TextOfArray(Node array);

  bool shows_values() const { return shows_values_; }
  /// What the reader should know about the values that were asked for since the last call.
  std::vector<std::string> TakeNotes();

 private:
  enum class Kind : std::uint8_t { kUnknown, kOther, kString, kBox, kEnum };

  Kind KindOf(Node node);
  Cell Masked();
  Cell ValueOf(Node node);
  Cell TextOf(Node string);
  bool IsMaskedText(Node node);
  bool IsSecretArray(Node array);

  const LiveHeap& live_;
  bool shows_values_;
  std::vector<Kind> kinds_;
  std::vector<std::pair<Node, Cell>> recent_;  // Many objects share few values.
  std::pair<Node, bool> last_array_{kNoNode, false};
  bool has_hidden_ = false;
  bool has_masked_ = false;
};

/// `int`, `boolean`; and `Object` for a reference, whose type a dump does not tell.
std::string NameOfType(ValueType type);

/// Empty for null.
std::string CellText(const Cell& cell);

}  // namespace heapcensus::explore
