#include "jit/object_compiler.hpp"

#include <set>

#include "base/algorithm.hpp"
#include "codegen/compile.hpp"
#include "runtime/team.hpp"

namespace rabbet::jit {
namespace {

using Hand = std::vector<const loop::Function*>;

/// Less than this is not worth an object, and a thread, of its own.
constexpr std::size_t min_instructions_per_object = 500;

std::vector<Hand> deal_evenly(Hand functions, int threads) {
  const auto size_of = [](const loop::Function* function) { return function->instructions.size(); };
  std::ranges::stable_sort(functions, std::greater(), size_of);
  std::vector<Hand> hands;
  std::vector<std::size_t> sizes;
  for (const loop::Function* function : functions) {
    if (sizes.empty() ||
        (std::ssize(sizes) < threads && std::ranges::min(sizes) > min_instructions_per_object)) {
      hands.emplace_back();
      sizes.push_back(0);
    }
    const auto lightest = std::ranges::min_element(sizes) - sizes.begin();
    hands[lightest].push_back(function);
    sizes[lightest] += size_of(function);
  }
  return hands;
}

}  // namespace

std::string ObjectCompiler::routine(const loop::Function& function, const Platform& platform) {
  const std::pair key(platform.name, function.name);
  if (const std::scoped_lock lock(mutex_); routines_.contains(key)) return routines_[key];
  std::string object = codegen::compile_object(Hand{&function}, platform);
  const std::scoped_lock lock(mutex_);
  return routines_[key] = std::move(object);
}

Objects ObjectCompiler::compile(const std::map<std::string, loop::Function>& functions,
                                const Platform& platform, int threads) {
  std::set<std::string> called;
  for (const auto& [name, function] : functions) {
    for (const loop::Instruction& instruction : function.instructions) called.insert(instruction.callee);
  }
  Hand kernels;
  Hand routines;
  for (const auto& [name, function] : functions)
    (called.contains(name) ? routines : kernels).push_back(&function);

  const std::vector<Hand> hands = deal_evenly(std::move(kernels), threads);
  Objects objects(hands.size() + routines.size());
  runtime::run_jobs(static_cast<int>(objects.size()), threads, [&](std::size_t i) {
    objects[i] = i < hands.size() ? codegen::compile_object(hands[i], platform)
                                  : routine(*routines[i - hands.size()], platform);
  });
  return objects;
}

}  // namespace rabbet::jit
