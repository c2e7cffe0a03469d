#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace heapcensus {

inline constexpr std::string_view kBootLoaderLabel = "bootstrap";

/// The labels of the three loaders that the JDK makes. A report gives them to no other.
inline bool IsJdkLoaderLabel(std::string_view label) {
  return label == kBootLoaderLabel || label == "platform" || label == "app";
}

bool IsJdkLoaderClass(std::string_view name);

// These read the JVM's own conventions for the names of classes.
inline bool IsArrayName(std::string_view name) { return name.ends_with("[]"); }
inline bool IsHiddenName(std::string_view name) { return name.find('/') != std::string_view::npos; }
inline bool IsNestedName(std::string_view name) { return name.find('$') != std::string_view::npos; }

/// `java.util`; empty for the unnamed package.
inline std::string_view PackageOf(std::string_view name) {
  const std::size_t dot = name.rfind('.');
  return name.substr(0, dot == std::string_view::npos ? 0 : dot);
}

/// Without its package.
inline std::string ShortName(std::string_view name) { return std::string(name.substr(name.rfind('.') + 1)); }

inline constexpr std::string_view kThreadLocalEntry = "java.lang.ThreadLocal$ThreadLocalMap$Entry";
inline constexpr std::string_view kFinalizer = "java.lang.ref.Finalizer";

/// Whether a class or a method lies in one of the JDK's packages, or is an array of primitives.
bool IsJdkName(std::string_view name);

/// A thread dump lists this many frames of each thread.
inline constexpr std::size_t kMaxFrames = 256;

/// The name in java.lang.Thread.State, for the bits of a JVMTI thread state.
std::string ThreadStateName(std::uint32_t state);

/// The names of threads and loaders are cut to this many UTF-16 units.
inline constexpr std::size_t kMaxNameLength = 256;

/// `[[B` gives `byte[][]`, and `Ljava/util/Map$Entry;` gives `java.util.Map$Entry`. A hidden class ends in
/// `/0x…`, as in Class.getName. Text that is no signature comes back as it is.
std::string JavaNameOfSignature(std::string_view signature);

/// The same for the JVM's own spelling, which has no `L` and `;` around a class's name.
std::string JavaNameOfInternal(std::string name);
std::string InternalNameOf(std::string_view java_name);

enum class TextCoding { kLatin1, kLittleEndian, kBigEndian };
/// The contents of a String's array in UTF-8, cut to that many characters.
std::string JavaText(std::string_view bytes, TextCoding coding, std::size_t max_units);

/// How reports call a class loader: by its own name if it has one, else by its class.
std::string LoaderLabel(std::string_view loader_name, std::string_view loader_class);

}  // namespace heapcensus
