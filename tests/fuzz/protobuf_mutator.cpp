// Changes one field of a message, however deep, and mends the lengths around it. Most changes to the bare
// bytes would stop in the parser, and never reach an operator.

#include <array>
#include <limits>
#include <optional>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <random>
#include <vector>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t capacity);

namespace {

using Limits = std::numeric_limits<std::int64_t>;
constexpr auto extremes =
    std::to_array<std::int64_t>({Limits::min(), Limits::max(), Limits::max() / 2, -(1LL << 31), 1LL << 31,
                                 1LL << 32, 1LL << 48, 1 << 16, 255});

std::optional<std::vector<std::string>> fields_of(const std::string& message) try {
  std::vector<std::string> fields;
  for (protozero::pbf_reader reader(message); reader;) {
    const char* start = reader.data().data();
    reader.next();
    reader.skip();
    fields.emplace_back(start, reader.data().data());
  }
  return fields;
} catch (const protozero::exception&) {
  return std::nullopt;
}

class Mutator {
 public:
  explicit Mutator(unsigned seed) : random_(seed) {}

  std::string message(std::string bytes) {
    auto fields = fields_of(bytes);
    if (!fields || fields->empty() || random_() % 32 == 0) return plain(std::move(bytes));
    // Of two the longer, since a model's header fields are many and say little.
    const std::size_t one = random_() % fields->size();
    const std::size_t other = random_() % fields->size();
    std::string& chosen = (*fields)[(*fields)[one].size() > (*fields)[other].size() ? one : other];
    switch (random_() % 24) {
      case 0: chosen.clear(); break;
      case 1: chosen += std::string((*fields)[other]); break;
      case 2: std::swap((*fields)[one], (*fields)[other]); break;
      default: chosen = field(chosen);
    }
    bytes.clear();
    for (const std::string& part : *fields) bytes += part;
    return bytes;
  }

 private:
  static std::string plain(std::string bytes) {
    const std::size_t size = bytes.size();
    bytes.resize(size + 32);
    bytes.resize(LLVMFuzzerMutate(bytes.data(), size, bytes.size()));
    return bytes;
  }

  std::string field(const std::string& encoded) {
    protozero::pbf_reader reader(encoded);
    reader.next();
    std::string changed;
    protozero::pbf_writer writer(changed);
    switch (reader.wire_type()) {
      case protozero::pbf_wire_type::varint: writer.add_int64(reader.tag(), number()); return changed;
      case protozero::pbf_wire_type::length_delimited:
        writer.add_bytes(reader.tag(), message(reader.get_bytes()));
        return changed;
      default: return plain(encoded);
    }
  }

  std::int64_t number() {
    if (random_() % 4 == 0) return extremes[random_() % extremes.size()];
    return static_cast<std::int64_t>(random_() % 2 == 0 ? random_() % 8 : random_() % 32) - 3;
  }

  std::minstd_rand random_;
};

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming, misc-use-internal-linkage)
extern "C" std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t capacity,
                                               unsigned seed) {
  return Mutator(seed).message({data, size}).copy(data, capacity);
}
