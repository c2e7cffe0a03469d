#include "base/java_names.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace heapcensus {
namespace {

std::string_view PrimitiveName(char letter) {
  constexpr std::string_view kLetters = "ZBCSIJFD";
  constexpr std::array kNames{"boolean", "byte", "char", "short", "int", "long", "float", "double"};
  const std::size_t index = kLetters.find(letter);
  return index == std::string_view::npos ? "" : kNames[index];
}

std::string DottedName(std::string_view internal) {
  std::string name(internal);
  std::replace(name.begin(), name.end(), '/', '.');
  // No identifier starts with a digit, so such a last part is the suffix of a hidden class.
  const std::size_t last = name.rfind('.');
  if (last != std::string::npos && name[last + 1] >= '0' && name[last + 1] <= '9') name[last] = '/';
  return name;
}

}  // namespace

std::string JavaNameOfSignature(std::string_view signature) {
  const std::size_t dimensions = std::min(signature.find_first_not_of('['), signature.size());
  const std::string_view element = signature.substr(dimensions);
  std::string name;
  if (element.size() == 1) {
    name = PrimitiveName(element[0]);
  } else if (element.starts_with('L') && element.ends_with(';')) {
    name = DottedName(element.substr(1, element.size() - 2));
  }
  if (name.empty()) return std::string(signature);
  for (std::size_t i = 0; i < dimensions; ++i) name += "[]";
  return name;
}

bool IsJdkName(std::string_view name) {
  constexpr std::array kPrefixes{"java.", "javax.", "jdk.", "sun.",  "com.sun.", "boolean[", "byte[",
                                 "char[", "short[", "int[", "long[", "float[",   "double["};
  return std::any_of(kPrefixes.begin(), kPrefixes.end(),
                     [&](const char* each) { return name.starts_with(each); });
}

bool IsJdkLoaderClass(std::string_view name) {
  return name.starts_with("jdk.internal.loader.ClassLoaders$") || name.starts_with("sun.misc.Launcher$");
}

std::string LoaderLabel(std::string_view loader_name, std::string_view loader_class) {
  if (!loader_name.empty()) return std::string(loader_name);
  // JDK 8's loaders have no names; these two get the names of their successors.
  if (loader_class == "sun.misc.Launcher$AppClassLoader") return "app";
  if (loader_class == "sun.misc.Launcher$ExtClassLoader") return "platform";
  return std::string(loader_class);
}

std::string ThreadStateName(std::uint32_t state) {
  constexpr std::array<std::pair<std::uint32_t, const char*>, 5> kStates{{{0x2, "TERMINATED"},
                                                                          {0x400, "BLOCKED"},
                                                                          {0x10, "WAITING"},
                                                                          {0x20, "TIMED_WAITING"},
                                                                          {0x1, "RUNNABLE"}}};
  for (const auto& [bit, name] : kStates) {
    if ((state & bit) != 0) return name;
  }
  return "NEW";
}

std::string JavaNameOfInternal(std::string name) {
  if (const std::size_t hidden = name.rfind("+0x"); hidden != std::string::npos) name[hidden] = '.';
  return JavaNameOfSignature(name.starts_with('[') ? name : 'L' + name + ';');
}

std::string InternalNameOf(std::string_view java_name) {
  std::string dimensions;
  for (; IsArrayName(java_name); java_name.remove_suffix(2)) dimensions += '[';
  std::string name(java_name);
  std::ranges::replace(name, '/', '+');
  std::ranges::replace(name, '.', '/');
  for (const char letter : std::string_view("ZBCSIJFD")) {
    if (!dimensions.empty() && PrimitiveName(letter) == name) return dimensions + letter;
  }
  return dimensions.empty() ? name : dimensions + 'L' + name + ';';
}

std::string JavaText(std::string_view bytes, TextCoding coding, std::size_t max_units) {
  const std::size_t width = coding == TextCoding::kLatin1 ? 1 : 2;
  const std::string_view start = bytes.substr(0, max_units);
  if (width == 1 && std::ranges::all_of(start, [](char c) { return (c & 0x80) == 0; }))
    return std::string(start);
  std::u16string units;
  for (std::size_t at = 0; at + width <= bytes.size() && units.size() < max_units; at += width) {
    const auto byte = [&](std::size_t i) { return static_cast<unsigned char>(bytes[at + i]); };
    units += static_cast<char16_t>(width == 1                         ? byte(0)
                                   : coding == TextCoding::kBigEndian ? byte(0) << 8 | byte(1)
                                                                      : byte(1) << 8 | byte(0));
  }
  return Utf8FromUtf16(units);
}

}  // namespace heapcensus
