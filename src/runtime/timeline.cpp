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
    run.working_set += list.values[launch.call->weight_bytes];
    for (const Operand& operand : executable.operands_of(*launch.call)) {
      if (operand.storage == Operand::Storage::Scratch) continue;
      // A gather, or a part of a concat, touches only some of its buffer.
      entry.bytes += std::min(value(operand.bytes), entry.points * operand.bytes_per_point);
    }
  }
  for (const LaunchList::Section& section : list.sections) {
    for (std::size_t phase = section.first_phase; phase < section.end_phase; ++phase) {
      for (std::size_t i = list.phases[phase].first_launch; i < list.phases[phase].end_launch; ++i) {
        run.launches[i].points *= static_cast<double>(section.steps);
        run.launches[i].bytes *= static_cast<double>(section.steps);
      }
    }
  }
  return run;
}

}  // namespace rabbet::runtime
