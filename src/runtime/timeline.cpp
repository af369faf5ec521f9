#include "runtime/timeline.hpp"

namespace rabbet::runtime {

Timeline::Run& Timeline::add(const Executable& executable, const LaunchList& list) {
  Run& run = runs.emplace_back(
      Run{.executable = &executable, .arena = arena_uses(executable, list), .working_set = list.arena_bytes});
  run.events.resize(list.threads);
  for (auto& events : run.events) events.reserve(list.launches.size());
  for (const LaunchList::Launch& launch : list.launches) {
    const auto value = [&](Slot slot) { return static_cast<double>(list.values[slot]); };
    Run::Launch& entry = run.launches.emplace_back(Run::Launch{launch.call, value(launch.call->points)});

    for (const Operand& operand : executable.operands_of(*launch.call)) {
      if (operand.storage == Operand::Storage::Scratch) continue;
      // A gather, or a part of a concat, touches only some of its buffer.
      entry.bytes += std::min(value(operand.bytes), entry.points * operand.bytes_per_point);
    }
  }
  for (const LaunchList::Section& section : list.sections) {
    for (std::size_t position = section.first_phase; position < section.end_phase; ++position) {
      const LaunchList::Phase& phase = list.phases[position];
      // The first band of a sweep stands for them all.
      const auto times = static_cast<double>(phase.rows.begin == 0 ? section.steps : 0);
      for (std::size_t i = phase.first_launch; i < phase.end_launch; ++i) {
        run.launches[i].points *= times;
        run.launches[i].bytes *= times;
        if (times > 0) run.working_set += list.values[run.launches[i].call->weight_bytes];
      }
    }
  }
  return run;
}

}  // namespace rabbet::runtime
