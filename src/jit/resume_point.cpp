#include "jit/resume_point.hpp"

namespace rabbet::jit {

Digest key_of(const ResumePoint& point) {
  Hasher hash;
  hash(point.tasks.size(), point.live.size(), point.carried.size(), point.outputs, point.takes_model_inputs);
  for (const Task& task : point.tasks) hash(task.node, task.part);
  for (const auto& [value, input] : point.live) hash(value, input);
  for (const CarriedInputs& carried : point.carried) hash(carried.node, carried.read, carried.inputs);
  return hash.digest();
}

}  // namespace rabbet::jit
