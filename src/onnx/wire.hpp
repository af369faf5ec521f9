#pragma once

// Protocol buffer fields. Adds to protozero what it leaves to its caller: checks of wire types, and lists
// that may be packed or not. Bytes that break the encoding throw protozero::exception.

#include <bit>
#include <cstdint>
#include <cstring>
#include <protozero/pbf_reader.hpp>
#include <string_view>
#include <vector>

namespace rabbet::onnx {

static_assert(std::endian::native == std::endian::little, "ONNX's numbers are read in place");

using WireType = protozero::pbf_wire_type;

template <class Visit>
void for_each_varint(std::string_view encoded, Visit visit) {
  const char* const end = encoded.data() + encoded.size();
  for (const char* next = encoded.data(); next != end;)
    visit(static_cast<std::int64_t>(protozero::decode_varint(&next, end)));
}

struct Field {
  /// A string or a message.
  std::string_view bytes() const { return encoded_as(WireType::length_delimited); }

  std::int64_t integer() const {
    std::int64_t last = 0;
    for_each_varint(encoded_as(WireType::varint), [&](std::int64_t value) { last = value; });
    return last;
  }

  float real() const {
    float value = 0;
    std::memcpy(&value, encoded_as(WireType::fixed32).data(), sizeof value);
    return value;
  }

  /// Some elements of a list, back to back. One that is not packed is a run of one.
  std::string_view run_of(WireType element) const {
    return type == WireType::length_delimited ? payload : encoded_as(element);
  }

  void append_to(std::vector<std::int64_t>& list) const {
    for_each_varint(run_of(WireType::varint), [&](std::int64_t value) { list.push_back(value); });
  }

  void append_to(std::vector<float>& list) const {
    const std::string_view run = run_of(WireType::fixed32);
    for (std::size_t at = 0; at < run.size(); at += sizeof(float)) {
      if (run.size() - at < sizeof(float)) throw protozero::invalid_length_exception();
      std::memcpy(&list.emplace_back(), &run[at], sizeof(float));
    }
  }

  std::string_view encoded_as(WireType expected) const {
    if (type != expected) throw protozero::unknown_pbf_wire_type_exception();
    return payload;
  }

  std::uint32_t number = 0;
  WireType type = WireType::unknown;
  std::string_view payload;  ///< Without the tag and the length.
};

template <class Visit>
void for_each_field(std::string_view message, Visit visit) {
  protozero::pbf_reader reader(message.data(), message.size());
  while (reader.next()) {
    Field field{.number = reader.tag(), .type = reader.wire_type()};
    if (field.type == WireType::length_delimited) {
      const protozero::data_view view = reader.get_view();
      field.payload = {view.data(), view.size()};
    } else {
      const char* start = reader.data().data();
      reader.skip();
      field.payload = {start, reader.data().data()};
    }
    visit(field);
  }
}

}  // namespace rabbet::onnx
