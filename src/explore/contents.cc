#include "explore/contents.h"

#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "analysis/objects/identity.h"
#include "analysis/objects/secrets.h"
#include "base/credentials.h"
#include "base/java_names.h"
#include "base/text.h"

namespace heapcensus::explore {
namespace {

constexpr std::size_t kRecentValues = 4096;

Cell PrimitiveOf(ValueType type, std::uint64_t bits) {
  if (type == ValueType::kChar) return Utf8FromUtf16(std::u16string(1, static_cast<char16_t>(bits)));
  if (type == ValueType::kFloat || type == ValueType::kDouble) {
    // By way of its shortest digits, so that 0.1f is 0.1.
    const double number =
        type == ValueType::kDouble
            ? std::bit_cast<double>(bits)
            : std::strtod(fmt::format("{}", std::bit_cast<float>(static_cast<std::uint32_t>(bits))).c_str(),
                          nullptr);
    if (std::isfinite(number)) return number;
    return std::isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity";
  }
  const unsigned unused = 64 - 8 * WidthOf(type);
  return static_cast<std::int64_t>(bits << unused) >> unused;
}

bool IsBox(std::string_view name) {
  constexpr std::array<std::string_view, 8> kBoxes{"Integer", "Long",  "Short",   "Byte",
                                                   "Double",  "Float", "Boolean", "Character"};
  return PackageOf(name) == "java.lang" && std::ranges::count(kBoxes, ShortName(name)) > 0;
}

/// What our own dumps have in place of a credential.
bool IsMaskOfDump(std::string_view text) {
  return text.size() >= 12 && text.starts_with("***") &&
         text.find_first_not_of("abcdefghijklmnopqrstuvwxyz", 3) == std::string_view::npos;
}

}  // namespace

std::string NameOfType(ValueType type) {
  constexpr std::array kNames{"boolean", "char", "float", "double", "byte", "short", "int", "long"};
  return type == ValueType::kReference ? "Object" : kNames.at(static_cast<std::size_t>(type) - 4);
}

std::string CellText(const Cell& cell) {
  if (const auto* whole = std::get_if<std::int64_t>(&cell)) return std::to_string(*whole);
  if (const auto* fraction = std::get_if<double>(&cell)) return fmt::format("{}", *fraction);
  return std::holds_alternative<std::string>(cell) ? std::get<std::string>(cell) : "";
}

Contents::Contents(const LiveHeap& live, bool shows_values)
    : live_(live),
      shows_values_(shows_values && live.capabilities.values),
      kinds_(live.classes.size()),
      recent_(kRecentValues, {kNoNode, {}}) {}

Contents::Field Contents::FieldOf(const ClassLayout& layout, const FieldSpec& spec) const {
  return {&spec, live_.secrets != nullptr && Secrets::IsField(layout, spec.name)};
}

std::vector<Contents::Field> Contents::FieldsOf(Node node) const {
  const ClassId described = live_.Described(node);
  const ClassLayout& layout =
      live_.LayoutOf(described != LiveHeap::kNoClass ? described : live_.ClassOf(node));
  std::vector<Field> fields;
  for (const FieldSpec& spec : described != LiveHeap::kNoClass ? layout.statics : layout.fields)
    fields.push_back(FieldOf(layout, spec));
  return fields;
}

Contents::Kind Contents::KindOf(Node node) {
  Kind& kind = kinds_[live_.ClassOf(node)];
  if (kind == Kind::kUnknown)
    kind = live_.ClassName(node) == "java.lang.String" ? Kind::kString
           : IsBox(live_.ClassName(node))              ? Kind::kBox
           : live_.IsA(node, "java.lang.Enum")         ? Kind::kEnum
                                                       : Kind::kOther;
  return kind;
}

bool Contents::HasValue(Node node) {
  if (node == kNoNode || KindOf(node) == Kind::kOther) return false;
  has_hidden_ = has_hidden_ || !shows_values_;
  return shows_values_;
}

Cell Contents::Masked() {
  has_masked_ = true;
  return std::string(kMasked);
}

Cell Contents::TextOf(Node string) {
  std::optional<std::string> text = TextIn(live_, string, kLongestText);
  if (!text) return {};
  if (live_.secrets == nullptr) return std::move(*text);
  std::string shown = IsMaskOfDump(*text) ? std::string(kMasked) : live_.secrets->Mask(string, *text);
  has_masked_ = has_masked_ || shown != *text;
  return shown;
}

Cell Contents::ValueOf(Node node) {
  if (KindOf(node) == Kind::kString) return TextOf(node);
  if (KindOf(node) == Kind::kBox) return Of(node, {live_.FieldOf(node, "value")});
  // An enum may have a field of that name itself.
  const std::vector<FieldSpec>& fields = live_.LayoutOf(live_.ClassOf(node)).fields;
  const auto name =
      std::find_if(fields.rbegin(), fields.rend(), [](const FieldSpec& each) { return each.name == "name"; });
  return TextOf(live_.Follow(node, name == fields.rend() ? nullptr : &*name));
}

Cell Contents::Of(Node node) {
  if (node == kNoNode) return {};
  auto& [known, cell] = recent_[node % kRecentValues];
  if (known == node) return cell;
  Cell value = HasValue(node) ? ValueOf(node) : IdText(live_.IdOf(node));
  if (const auto* text = std::get_if<std::string>(&value); text == nullptr || text->size() < 256) {
    known = node;
    cell = value;
  }
  return value;
}

bool Contents::IsMaskedText(Node node) {
  const std::optional<std::string> text = TextIn(live_, node, kLongestText);
  return text && live_.secrets->Mask(node, *text) != *text;
}

Cell Contents::Of(Node node, Field field) {
  if (field.spec == nullptr) return {};
  if (field.spec->type == ValueType::kReference) {
    const Node target = live_.Follow(node, field.spec);
    return field.is_secret && HasValue(target) ? Masked() : Of(target);
  }
  has_hidden_ = has_hidden_ || !shows_values_;
  const std::optional<std::uint64_t> bits = shows_values_ ? live_.BitsIn(node, *field.spec) : std::nullopt;
  if (!bits) return {};
  if (live_.secrets != nullptr) {
    // The whole program shares the boxes of small numbers.
    const bool is_held = live_.secrets->Holds(node) &&
                         !(KindOf(node) == Kind::kBox && *bits < 128 && live_.marks.shared.Contains(node));
    if (field.is_secret || is_held ||
        (field.spec->name == "hash" && (IsMaskedText(node) || IsMaskedText(live_.Follow(node, "key")))))
      return Masked();
  }
  return PrimitiveOf(field.spec->type, *bits);
}

bool Contents::IsSecretArray(Node array) {
  constexpr std::size_t kOverlap = 1 << 14;
  if (live_.secrets == nullptr) return false;
  if (last_array_.first == array) return last_array_.second;
  bool is_secret = live_.secrets->Holds(array) || live_.secrets->IsCopy(array);
  const ArrayView view = live_.Array(array).value();
  const bool may_be_text = view.type == ValueType::kByte || view.type == ValueType::kChar;
  for (std::size_t at = 0; may_be_text && !is_secret && at < view.bytes().size(); at += kLongestText) {
    live_.supervisor.Poll();
    // Without its zeros, UTF-16 reads as the same ASCII.
    std::string text(view.bytes().substr(at, kLongestText + kOverlap));
    std::erase(text, '\0');
    is_secret = WithoutCredentials(text) != text;
  }
  last_array_ = {array, is_secret};
  return is_secret;
}

Cell Contents::Element(Node array, std::uint32_t index) {
  has_hidden_ = has_hidden_ || !shows_values_;
  if (!shows_values_) return {};
  if (IsSecretArray(array)) return Masked();
  const ArrayView view = live_.Array(array).value();
  std::uint64_t bits = 0;
  for (const char byte : view.bytes().substr(std::size_t{index} * WidthOf(view.type), WidthOf(view.type)))
    bits = bits << 8 | static_cast<std::uint8_t>(byte);
  return PrimitiveOf(view.type, bits);
}

Cell Contents::TextOfArray(Node array) {
  const std::optional<ArrayView> view = live_.Array(array);
  if (!view || (view->type != ValueType::kByte && view->type != ValueType::kChar)) return {};
  has_hidden_ = has_hidden_ || !shows_values_;
  if (!shows_values_) return {};
  if (IsSecretArray(array)) return Masked();
  return JavaText(view->bytes(),
                  view->type == ValueType::kByte ? TextCoding::kLatin1 : TextCoding::kBigEndian,
                  kLongestText);
}

std::vector<std::string> Contents::TakeNotes() {
  std::vector<std::string> notes;
  if (std::exchange(has_hidden_, false))
    notes.emplace_back(live_.capabilities.values
                           ? "without --values, numbers are hidden and read as NULL, and texts, boxes and "
                             "enums read as identifiers"
                           : "this dump has no values: numbers read as NULL, and texts, boxes and enums as "
                             "identifiers. With --values, a running JVM or a new dump has them");
  if (std::exchange(has_masked_, false))
    notes.emplace_back("what looks like a credential reads as (masked), unless --secrets is given");
  std::ranges::fill(recent_, std::pair<Node, Cell>{kNoNode, {}});
  return notes;
}

}  // namespace heapcensus::explore
