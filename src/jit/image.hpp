#pragma once

#include "jit/guard_record.hpp"
#include "jit/resume_point.hpp"
#include "runtime/executable.hpp"

namespace rabbet::jit {

/// A compiled slice as plain data: what the compiler makes, and the disk cache keeps.
struct Image {
  struct WeightPlace {
    Digest pack;
    std::int64_t offset = 0;
  };

  static constexpr const char* guard_name = "guard";

  GuardRecord guard;
  runtime::Executable executable;
  std::vector<std::string> objects;
  std::vector<WeightPlace> weights;
  Exit exit;

  // What it was traced on. The same again gives the same trace, which is how it is specialised.
  std::vector<Fixed> fixed;
  std::vector<std::int64_t> hints;
};

std::string serialize(const Image& image);
/// For bytes that this build wrote, and whose checksum has been verified.
Image deserialize(std::span<const std::byte> bytes);

}  // namespace rabbet::jit
