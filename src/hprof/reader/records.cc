#include "hprof/reader/records.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/address.h"
#include "base/failure.h"
#include "base/text.h"

namespace heapcensus::hprof {
namespace {

constexpr std::uint64_t kLengthWrap = std::uint64_t{1} << 32;

class OutlineReader {
 public:
  OutlineReader(const DumpBytes& bytes, Care care, const Progress& progress)
      : bytes_(bytes), care_(care), progress_(progress) {}

  Outline Run() {
    bool has_ended = false;
    for (const Stretch& file : bytes_.files) {
      if (has_ended) break;  // Then any parts are those of an earlier dump.
      outline_.file = bytes_.all.substr(0, file.end);
      outline_.parts += file.begin == 0 ? 0 : 1;
      ReadFile(file.begin);
      has_ended = outline_.dumps > 0 && !outline_.missing_bytes;
    }
    if (std::ranges::all_of(outline_.heap, [](const Stretch& each) { return each.begin == each.end; })) {
      throw Failure(
          StatusCode::kBadRequest,
          "it ends at offset {}, before any object; copy it again. If its JVM was killed while writing it, "
          "the objects are in files that end in .p0, .p1 and so on, which must lie beside it",
          Grouped(outline_.file.size()));
    }
    return std::move(outline_);
  }

 private:
  void ReadFile(std::uint64_t offset) {
    try {
      for (Cursor cursor = offset == 0 ? ReadHeader() : outline_.At(offset); cursor.left() > 0;)
        ReadRecord(cursor);
      outline_.missing_bytes = in_segments_ ? std::optional(0) : std::nullopt;
    } catch (const CutShort&) {
      if (in_segments_ || in_items_) outline_.missing_bytes = Minus(expected_end_, outline_.file.size());
    }
  }

  Cursor ReadHeader() {
    const std::size_t end = outline_.file.substr(0, kMagic.size() + 4).find('\0');
    if (!outline_.file.starts_with(kMagic) || end == std::string_view::npos)
      Damaged(0, "it does not start with 'JAVA PROFILE 1.0'");
    if (outline_.file.substr(0, end).ends_with(".3"))
      throw Failure(
          StatusCode::kBadRequest,
          "it is a dump of Android's; convert it with hprof-conv, from the Android SDK's platform tools");
    Cursor cursor = outline_.At(end + 1);
    outline_.id_bytes = cursor.U4();
    if (outline_.id_bytes != 4 && outline_.id_bytes != 8)
      Damaged(end + 1, "its identifiers have neither 4 nor 8 bytes");
    outline_.time_millis = cursor.Number(8);
    return outline_.At(cursor.offset());
  }

  void ReadRecord(Cursor& cursor) {
    const std::uint64_t start = cursor.offset();
    const auto tag = static_cast<Record>(cursor.Number(1));
    if (tag == 0 || (tag > 0x0e && tag != kSegment && tag != kSegmentsEnd))
      Damaged(start, fmt::format("no record has the tag {:#04x}", int{tag}));
    cursor.U4();
    const std::uint32_t length = cursor.U4();
    expected_end_ = cursor.offset() + length;
    if (tag == kHeapDump || tag == kSegment) return ReadItems(cursor, tag, length);
    in_segments_ = in_segments_ && tag != kSegmentsEnd;
    Cursor body(cursor.Bytes(length), 0, outline_.id_bytes);
    try {
      ReadBody(tag, body);
    } catch (const CutShort&) {
      Damaged(start, "a record is shorter than its contents");
    }
  }

  void ReadBody(Record tag, Cursor& body) {
    if (tag == kString) {
      const std::uint64_t id = body.Id();
      const std::string_view text = outline_.strings[id] = body.Bytes(body.left());
      if (text == kNoValuesMark) outline_.has_values = false;
      if (text == kKeptByJvm) outline_.is_ours = true;
    } else if (tag == kLoadClass) {
      const std::uint32_t serial = body.U4();
      const std::uint64_t id = body.Id();
      body.U4();
      outline_.names_by_serial[serial] = outline_.class_names[id] = body.Id();
    } else if (tag == kFrame) {
      FrameRecord& frame = outline_.frames[body.Id()];
      frame.method = body.Id();
      frame.signature = body.Id();
      frame.file = body.Id();
      frame.class_serial = body.U4();
      frame.line = static_cast<std::int32_t>(body.U4());
    } else if (tag == kTrace) {
      const std::uint32_t serial = body.U4();
      body.U4();
      outline_.traces[serial] = body.Bytes(std::uint64_t{body.U4()} * outline_.id_bytes);
    }
  }

  void ReadItems(Cursor& cursor, Record tag, std::uint32_t length) {
    if (!std::exchange(in_segments_, tag == kSegment)) {
      outline_.heap.clear();
      ++outline_.dumps;
    }
    const auto at_next_record = [&] {
      return cursor.left() == 0 || cursor.Peek() == kSegment || cursor.Peek() == kSegmentsEnd;
    };
    // The JVM fills the length in afterwards, if it lives that long.
    const bool is_unfinished = length == 0 && !at_next_record();
    Stretch& stretch = outline_.heap.emplace_back(Stretch{cursor.offset(), cursor.offset()});
    if (care_ == Care::kTrustLengths && !is_unfinished && length <= cursor.left()) {
      cursor.Bytes(length);
      stretch.end = cursor.offset();
      return;
    }
    in_items_ = true;
    for (std::uint64_t items = 0; is_unfinished ? !at_next_record() : cursor.offset() < expected_end_;
         stretch.end = cursor.offset()) {
      ReadItem(cursor);
      if (items++ % 65536 == 0)
        progress_("Reading",
                  static_cast<double>(cursor.offset()) / static_cast<double>(outline_.file.size()) / 3);
      if (is_unfinished || cursor.offset() < expected_end_) continue;
      // Past 4 GiB, the length has wrapped.
      const bool may_go_on =
          cursor.offset() > expected_end_ || (cursor.Peek() >= kClass && cursor.Peek() <= kPrimitiveArray);
      if (may_go_on && outline_.file.size() >= kLengthWrap)
        expected_end_ += (cursor.offset() - expected_end_) / kLengthWrap * kLengthWrap + kLengthWrap;
      if (cursor.offset() > expected_end_)
        Damaged(stretch.end, "an object reaches past the end of its record");
    }
    if (is_unfinished && cursor.left() == 0) throw CutShort();
    in_items_ = false;
  }

  const DumpBytes& bytes_;
  Care care_;
  const Progress& progress_;
  Outline outline_;
  std::uint64_t expected_end_ = 0;
  bool in_segments_ = false;
  bool in_items_ = false;
};

}  // namespace

void Damaged(std::uint64_t offset, std::string_view cause) {
  throw Failure(StatusCode::kBadRequest, "it is damaged at offset {}: {}; copy it again", Grouped(offset),
                cause);
}

std::string Outline::Text(std::uint64_t id) const {
  constexpr std::size_t kLongestName = 1024;
  const auto found = strings.find(id);
  if (found == strings.end()) return "";
  // The JVM writes modified UTF-8, and heapcensus plain UTF-8. They differ only past U+FFFF.
  const std::string_view text = found->second.substr(0, kLongestName);
  return text.find('\xed') == std::string_view::npos ? std::string(text) : Utf8FromModifiedUtf8(text);
}

Outline ReadOutline(const DumpBytes& bytes, Care care, const Progress& progress) {
  return OutlineReader(bytes, care, progress).Run();
}

ItemHead ReadAnyItem(Cursor& cursor) {
  const std::uint64_t offset = cursor.offset();
  ItemHead head{static_cast<Item>(cursor.Number(1)), offset, 0};
  const bool is_root = head.tag == kUnknownRoot || (head.tag >= kJniGlobalRoot && head.tag <= kThreadRoot);
  if (!is_root && !head.is_object())
    Damaged(offset, fmt::format("nothing in a heap has the tag {:#04x}", int{head.tag}));
  head.id = cursor.Id();
  switch (head.tag) {
    case kInstance:
      cursor.U4();
      head.class_id = cursor.Id();
      cursor.Bytes(cursor.U4());
      break;
    case kObjectArray:
    case kPrimitiveArray: {
      cursor.U4();
      const std::uint64_t length = cursor.U4();
      if (head.tag == kObjectArray) head.class_id = cursor.Id();
      const ValueType type = head.tag == kObjectArray ? ValueType::kReference : cursor.Type();
      if (head.tag == kPrimitiveArray && type == ValueType::kReference)
        Damaged(offset, "an array of primitives has references");
      cursor.Bytes(length * cursor.WidthOf(type));
      break;
    }
    case kClass:
      ReadClass(cursor);
      break;
    case kJniGlobalRoot:
      cursor.Id();
      break;
    case kJniLocalRoot:
    case kFrameRoot:
    case kThreadRoot:
      cursor.Bytes(8);
      break;
    case kNativeStackRoot:
    case kThreadBlockRoot:
      cursor.U4();
      break;
    default:
      break;
  }
  return head;
}

ClassItem ReadClass(Cursor& cursor) {
  cursor.U4();
  ClassItem item{cursor.Id(), cursor.Id(), {cursor.Id(), cursor.Id()}, {}, {}};
  cursor.Bytes(2 * cursor.id_bytes() + 4);
  for (std::uint64_t left = cursor.Number(2); left > 0; --left) {
    cursor.Number(2);
    const ValueType type = cursor.Type();
    const std::uint64_t bits = cursor.Number(cursor.WidthOf(type));
    if (type == ValueType::kReference) item.held.push_back(bits);
  }
  for (std::uint64_t left = cursor.Number(2); left > 0; --left) {
    StaticValue& value = item.statics.emplace_back(StaticValue{cursor.Id(), cursor.Type()});
    value.bits = cursor.Number(cursor.WidthOf(value.type));
  }
  for (std::uint64_t left = cursor.Number(2); left > 0; --left) {
    const std::uint64_t name = cursor.Id();
    item.fields.emplace_back(name, cursor.Type());
  }
  return item;
}

}  // namespace heapcensus::hprof
