#include "runtime/arena_use.hpp"

#include "base/algorithm.hpp"

namespace rabbet::runtime {

std::vector<ArenaUse> arena_uses(const Executable& executable, const LaunchList& list) {
  std::vector<ArenaUse> uses;
  std::vector<std::vector<std::size_t>> copies_of;  // By buffer: positions in `uses`.
  for (const LaunchList::Phase& phase : list.phases) {
    for (std::size_t i = phase.first_launch; i < phase.end_launch; ++i) {
      const LaunchList::Launch& launch = list.launches[i];
      for (const int position : count_to(launch.call->operand_count)) {
        const Operand& operand = executable.operands_of(*launch.call)[position];
        const LaunchList::Pointer& pointer = list.pointers[launch.first_pointer + position];
        if (pointer.base != LaunchList::arena_base) continue;
        if (std::ssize(copies_of) <= operand.buffer) copies_of.resize(operand.buffer + 1);
        std::vector<std::size_t>& copies = copies_of[operand.buffer];
        const bool is_scratch = operand.storage == Operand::Storage::Scratch;
        const bool is_private = pointer.thread_bytes != 0;
        const std::int64_t rows = is_private ? phase.split.tile_rows : is_scratch ? phase.rows.size() : 1;
        const Stretch place =
            operand.storage == Operand::Storage::Strip
                ? list.strips[operand.index]
                : Stretch{pointer.offset, pointer.offset + rows * list.values[operand.bytes]};
        while (std::ssize(copies) < (is_private ? phase.split.threads : 1)) {
          uses.push_back({.offset = place.begin + std::ssize(copies) * pointer.thread_bytes,
                          .bytes = place.size(),
                          .first = launch.call,
                          .is_scratch = is_scratch});
          copies.push_back(uses.size() - 1);
        }
        for (const std::size_t copy : copies) uses[copy].last = launch.call;
      }
    }
  }
  return uses;
}

}  // namespace rabbet::runtime
