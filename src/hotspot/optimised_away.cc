#include "hotspot/optimised_away.h"

#include <sys/mman.h>

#include <algorithm>

#include "hotspot/packed_numbers.h"

namespace heapcensus::hotspot {

/// A description is a count, and that many values. A value is a tag and its operands. An object has a number,
/// its class and its fields as values, and is named by that number alone once it has been described. From JDK
/// 22 a "merge" stands for one of several objects, or for a real one, as a selector in the frame decides.
class OptimisedAwayObjects::Parser {
 public:
  struct Unreadable : std::exception {};

  Parser(const Survey& survey, Address description, const Frame& frame, const HeapReader& heap,
         const SlotReader& read, InFrame& found)
      : survey_(survey),
        numbers_(description, survey.jdk),
        frame_(frame),
        heap_(heap),
        read_(read),
        found_(found) {}

  void Run() {
    for (std::uint32_t left = Count(); left > 0; --left) {
      const std::size_t known = named_.size();
      const Value value = Next();
      if (named_.size() > known && value.kind == Value::Kind::kObject &&
          !only_candidates_.contains(value.bits))
        found_.held.push_back(value.bits);
    }
    std::erase_if(found_.objects, [&](const auto& each) { return only_candidates_.contains(each.first); });
  }

 private:
  enum Tag : std::uint32_t {
    kLocation,
    kInt,
    kConstant,
    kLong,
    kDouble,
    kObject,
    kKnown,
    kBox,
    kMarker,
    kMerge
  };

  std::uint32_t Count() {
    constexpr std::uint32_t kMost = 1 << 16;
    const std::uint32_t count = numbers_.Unsigned();
    return count <= kMost ? count : throw Unreadable();
  }

  Value Next() {
    switch (numbers_.Unsigned()) {
      case kLocation:
        return InLocation(numbers_.Unsigned());
      case kInt:
        return {Value::Kind::kBits, static_cast<std::uint32_t>(numbers_.Signed())};
      case kLong: {
        const auto low = static_cast<std::uint32_t>(numbers_.Signed());
        return {Value::Kind::kBits, static_cast<std::uint64_t>(numbers_.Signed()) << 32 | low};
      }
      case kDouble:  // No report shows one.
        numbers_.Unsigned();
        numbers_.Unsigned();
        return {};
      case kConstant: {
        const std::uint32_t number = Count();
        return {Value::Kind::kReference,
                number == 0 ? 0 : heap_.references().OfThread(code().ConstantSlot(frame_.blob, number))};
      }
      case kObject:
      case kBox:
        return NextObject();
      case kMerge:
        return NextMerge();
      case kKnown:
        if (const auto known = named_.find(numbers_.Unsigned()); known != named_.end()) return known->second;
        [[fallthrough]];
      default:
        throw Unreadable();
    }
  }

  /// Four bits of type, one for a register, and the register or the stack's slot.
  Value InLocation(std::uint32_t location) {
    enum : std::uint32_t { kUnused = 0, kWide = 2, kLongBits = 4, kDoubleBits = 6, kNarrow = 9 };
    const std::uint32_t type = location & 15;
    if (type == kUnused) return {};
    const bool in_register = (location & 16) != 0;
    const Address slot = code().SlotOf((location >> 5) + (in_register ? 0 : code().first_stack_place()),
                                       frame_.sp, frame_.saved_registers);
    if (slot == 0) throw Unreadable();
    if (type == kWide || type == kNarrow)
      return {Value::Kind::kReference, read_({slot, type == kNarrow}), slot};
    return {Value::Kind::kBits,
            type == kLongBits || type == kDoubleBits ? Load(slot) : Load<std::uint32_t>(slot)};
  }

  Value NextObject() {
    const std::uint32_t number = numbers_.Unsigned();
    named_[number] = {Value::Kind::kObject, number};
    if (survey_.merges_objects && numbers_.Byte() == 0) only_candidates_.insert(number);
    const Value mirror = Next();
    if (mirror.kind != Value::Kind::kReference || !heap_.layout().heap.Contains(mirror.bits))
      throw Unreadable();
    const HeapReader::Object type = heap_.Read(heap_.NodeAt(mirror.bits));
    Object object{HeapReader::IsClassObject(type) ? heap_.LoadedKlass(type.address) : 0, {}};
    if (object.klass == 0) throw Unreadable();
    for (std::uint32_t left = Count(); left > 0; --left) object.values.push_back(Next());
    found_.objects[number] = std::move(object);
    return named_[number];
  }

  Value NextMerge() {
    const std::uint32_t number = numbers_.Unsigned();
    const auto selector = static_cast<std::uint32_t>(Next().bits);
    const Value real = Next();
    named_[number] = real;
    for (std::uint32_t candidate = 0, count = Count(); candidate < count; ++candidate) {
      const Value value = Next();
      if (!only_candidates_.contains(value.bits)) found_.held.push_back(value.bits);
      if (candidate != selector) continue;
      only_candidates_.erase(value.bits);
      named_[number] = value;
    }
    return named_[number];
  }

  const CodeCache& code() const { return survey_.stacks.value().frames.code(); }

  const Survey& survey_;
  PackedNumbers numbers_;
  const Frame& frame_;
  const HeapReader& heap_;
  const SlotReader& read_;
  InFrame& found_;
  std::map<std::uint32_t, Value> named_;
  std::unordered_set<std::uint64_t> only_candidates_;  // They do not exist unless a merge selects them.
};

void OptimisedAwayObjects::Read(const Frame& frame, const HeapReader& heap, const SlotReader& read,
                                const ReportedRoot& holder, bool are_constants_stale) {
  const Address description = survey_.stacks.value().frames.code().OptimisedAwayObjects(frame.blob, frame.pc);
  if (description == 0) return;
  try {
    if (are_constants_stale || survey_.is_newer_than_known) throw Parser::Unreadable();
    InFrame found{holder, {}, {}};
    Parser(survey_, description, frame, heap, read, found).Run();
    frames_.push_back(std::move(found));
  } catch (const Parser::Unreadable&) {
    ++frames_left_out_;
  }
}

std::optional<std::vector<FieldInfo>> OptimisedAwayObjects::PlacesOf(const Object& object,
                                                                     const HeapReader& heap) const {
  constexpr int kFirstJdkInDeclaredOrder = 25;
  const Metadata& metadata = heap.metadata();
  std::vector<FieldInfo> fields;
  if (metadata.LayoutHelper(object.klass) < 0) {
    const ValueType type = TypeOfSignature(metadata.InternalName(object.klass)[1]);
    const unsigned width = heap.Model().WidthOf(type);
    const std::size_t length =
        object.values.size() / (type == ValueType::kLong || type == ValueType::kDouble ? 2 : 1);
    const auto header = static_cast<std::uint32_t>(metadata.LayoutHelper(object.klass)) >> 16 & 0xff;
    for (std::uint32_t i = 0; i < length; ++i) fields.push_back({"", header + i * width, false, type});
  } else {
    for (Address klass = object.klass; klass != 0; klass = metadata.Super(klass)) {
      const std::vector<FieldInfo> own = metadata.Fields(klass);
      fields.insert(fields.begin(), own.begin(), own.end());
    }
    std::erase_if(fields, [](const FieldInfo& field) { return field.is_static; });
    if (survey_.jdk < kFirstJdkInDeclaredOrder) std::ranges::sort(fields, {}, &FieldInfo::offset);
  }
  std::vector<FieldInfo> places;
  for (const FieldInfo& field : fields) {
    if (field.type == ValueType::kLong || field.type == ValueType::kDouble)
      places.push_back({"", 0, false, field.type});
    places.push_back(field);
  }
  const auto fits = [](const FieldInfo& place, const Value& value) {
    return (place.type == ValueType::kReference) == (value.kind != Value::Kind::kBits);
  };
  return std::ranges::equal(places, object.values, fits) ? std::optional(places) : std::nullopt;
}

bool OptimisedAwayObjects::Allocate(Object& object, const HeapReader& heap) {
  const std::optional<std::vector<FieldInfo>> places = PlacesOf(object, heap);
  if (!places) return false;
  const ObjectLayout& layout = heap.layout();
  const auto helper = static_cast<std::uint32_t>(heap.metadata().LayoutHelper(object.klass));
  const bool is_array = helper >> 31 != 0;
  const auto length = static_cast<std::uint32_t>(std::ranges::count_if(*places, &FieldInfo::offset));
  const Address bytes =
      layout.model.Aligned(is_array ? (helper >> 16 & 0xff) + (length << (helper & 0x3f)) : helper & ~7U);
  while (!spare_.empty() && spare_.back().bytes() < bytes) spare_.pop_back();
  if (spare_.empty()) return false;
  object.address = std::exchange(spare_.back().begin, spare_.back().begin + bytes);
  const Address page = AlignDown(object.address, PageBytes());
  if (mprotect(Pointer(page), object.address + bytes - page, PROT_READ | PROT_WRITE) != 0) return false;
  std::memset(Pointer(object.address), 0, bytes);
  Store(object.address + layout.class_word,
        (object.klass - layout.klass_base) >> layout.klass_shift << layout.class_word_shift);
  if (is_array) Store(object.address + layout.array_length, length);
  return true;
}

void OptimisedAwayObjects::Build(const HeapReader& heap, MappedVector<ReportedRoot>& roots) {
  spare_ = survey_.plan.value().spaces.Spare();
  std::unordered_set<Address> field_slots;
  for (InFrame& frame : frames_) {
    if (!std::all_of(frame.objects.begin(), frame.objects.end(),
                     [&](auto& each) { return Allocate(each.second, heap); })) {
      ++frames_left_out_;
      continue;
    }
    for (const auto& [number, object] : frame.objects) {
      const std::vector<FieldInfo> places = PlacesOf(object, heap).value();
      for (std::size_t i = 0; i < places.size(); ++i) {
        const Value& value = object.values[i];
        const Address slot = object.address + places[i].offset;
        if (value.kind == Value::Kind::kBits) {
          if (places[i].offset != 0) std::memcpy(Pointer(slot), &value.bits, WidthOf(places[i].type));
        } else if (value.kind == Value::Kind::kReference) {
          heap.references().StoreInField(slot, value.bits);
          field_slots.insert(value.slot);
        } else if (const auto inner = frame.objects.find(value.bits); inner != frame.objects.end()) {
          heap.references().StoreInField(slot, inner->second.address);
        }
      }
    }
    for (const std::uint64_t number : frame.held) {
      ReportedRoot root = frame.holder;
      root.address = frame.objects.at(number).address;
      root.bytes = heap.Read(heap.NodeAt(root.address)).bytes;
      roots.push_back(root);
    }
  }
  field_slots.erase(0);
  const ReportedRoot* end = std::remove_if(
      roots.begin(), roots.end(), [&](const ReportedRoot& root) { return field_slots.contains(root.slot); });
  roots.truncate(static_cast<std::size_t>(end - roots.begin()));
}

}  // namespace heapcensus::hotspot
