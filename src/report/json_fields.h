#pragma once

#include <nlohmann/json.hpp>

#include "base/failure.h"
#include "report/census_json.h"

namespace heapcensus {

// A structure lists its keys once, in an overload of `Keys(archive, value)`, for writing and for reading.
//
//   archive("key", member)          always written, unless it is an empty optional; required when read
//   archive.Maybe("key", member)    left out while it has its default; may be absent
//   archive.Lenient("key", member)  always written; may be absent

template <class T>
inline constexpr bool kIsOptional = false;
template <class T>
inline constexpr bool kIsOptional<std::optional<T>> = true;

template <class T>
concept JsonScalar = std::is_arithmetic_v<T> || std::is_same_v<T, std::string>;

class JsonWriter {
 public:
  explicit JsonWriter(Json& object) : object_(object) {}

  template <class T>
  void operator()(const char* key, const T& member) {
    if constexpr (kIsOptional<T>) {
      if (member) object_[key] = Value(*member);
    } else {
      object_[key] = Value(member);
    }
  }
  template <class T>
  void Lenient(const char* key, const T& member) {
    (*this)(key, member);
  }
  template <class T>
  void Maybe(const char* key, const T& member) {
    if constexpr (std::is_arithmetic_v<T>) {
      if (member != T{}) (*this)(key, member);
    } else if (!member.empty()) {
      (*this)(key, member);
    }
  }

  template <class T>
  static Json Value(const T& value) {
    if constexpr (JsonScalar<T>) {
      return value;
    } else if constexpr (requires { value.begin(); }) {
      Json array = Json::array();
      for (const auto& item : value) array.push_back(Value(item));
      return array;
    } else {
      Json object = Json::object();
      JsonWriter writer(object);
      Keys(writer, const_cast<T&>(value));  // Keys serves the reader too; a writer changes nothing.
      return object;
    }
  }

 private:
  Json& object_;
};

/// Throws a Failure that names the key at fault.
class JsonReader {
 public:
  explicit JsonReader(const Json& object) : object_(object) {}

  template <class T>
  void operator()(const char* key, T& member) {
    const auto found = object_.find(key);
    if constexpr (kIsOptional<T>) {
      if (found != object_.end()) Read(key, *found, member.emplace());
    } else {
      if (found == object_.end()) throw Failure(StatusCode::kBadRequest, "the key '{}' is missing", key);
      Read(key, *found, member);
    }
  }
  template <class T>
  void Maybe(const char* key, T& member) {
    if (object_.contains(key)) (*this)(key, member);
  }
  template <class T>
  void Lenient(const char* key, T& member) {
    Maybe(key, member);
  }

  template <class T>
  static void Read(const char* key, const Json& json, T& value) {
    if constexpr (JsonScalar<T>) {
      if constexpr (std::is_same_v<T, std::string>) {
        Require(json.is_string(), key, "text");
      } else if constexpr (std::is_same_v<T, bool>) {
        Require(json.is_boolean(), key, "true or false");
      } else if constexpr (std::is_integral_v<T>) {
        Require(std::is_signed_v<T> ? json.is_number_integer() : json.is_number_unsigned(), key, "a count");
      } else {
        Require(json.is_number(), key, "a number");
      }
      json.get_to(value);
    } else if constexpr (requires { value.begin(); }) {
      Require(json.is_array(), key, "a list");
      value.clear();
      for (const Json& item : json) Read(key, item, value.emplace_back());
    } else {
      Require(json.is_object(), key, "an object");
      JsonReader reader(json);
      Keys(reader, value);
    }
  }

 private:
  static void Require(bool right, const char* key, std::string_view kind) {
    if (!right) throw Failure(StatusCode::kBadRequest, "the value of '{}' is not {}", key, kind);
  }

  const Json& object_;
};

}  // namespace heapcensus
