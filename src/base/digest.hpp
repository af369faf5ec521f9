#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace rabbet {

/// A 128-bit hash, wide enough to stand for what it was made from.
struct Digest {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  auto operator<=>(const Digest&) const = default;
};

Digest digest_of_bytes(std::span<const std::byte> bytes);
std::string to_hex(const Digest& digest);

/// Gathers the fields of a structure for one digest. Other types join in by overloading `hash_into`.
class Hasher {
 public:
  template <class... Fields>
  Hasher& operator()(const Fields&... fields) {
    (add(fields), ...);
    return *this;
  }

  Digest digest() const { return digest_of_bytes(std::as_bytes(std::span(bytes_))); }

 private:
  template <class T>
  void add(const T& field) {
    if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T> || std::is_same_v<T, Digest>) {
      bytes_.append(reinterpret_cast<const char*>(&field), sizeof field);
    } else if constexpr (requires { hash_into(*this, field); }) {
      hash_into(*this, field);
    } else if constexpr (requires { field.has_value(); }) {
      add(field.has_value());
      if (field) add(*field);
    } else {
      add(std::size(field));
      for (const auto& element : field) add(element);
    }
  }

  std::string bytes_;
};

template <class... Fields>
Digest digest_of(const Fields&... fields) {
  return Hasher()(fields...).digest();
}

}  // namespace rabbet

template <>
struct std::hash<rabbet::Digest> {
  std::size_t operator()(const rabbet::Digest& digest) const noexcept { return digest.low; }
};
