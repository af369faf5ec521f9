#include "jit/object_compiler.hpp"

#include <set>

#include "base/algorithm.hpp"
#include "codegen/compile.hpp"
#include "jit/image.hpp"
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

/// Each routine has an object to itself. So has the guard beside many kernels, which can then be used again.
std::vector<Hand> deal(const std::map<std::string, const loop::Function*>& wanted, int threads) {
  constexpr std::size_t many_kernels = 16;
  std::set<std::string> alone{wanted.size() > many_kernels ? Image::guard_name : ""};
  for (const auto& [name, function] : wanted) {
    for (const loop::Instruction& instruction : function->instructions) alone.insert(instruction.callee);
  }
  Hand kernels;
  std::vector<Hand> singles;
  for (const auto& [name, function] : wanted)
    (alone.contains(name) ? singles.emplace_back() : kernels).push_back(function);
  std::vector<Hand> hands = deal_evenly(std::move(kernels), threads);
  append(hands, singles);
  return hands;
}

}  // namespace

Objects ObjectCompiler::reuse(std::map<std::string, const loop::Function*>& wanted,
                              const Platform& platform) {
  const std::scoped_lock lock(mutex_);
  Objects objects;
  for (auto kept = kept_.begin(); kept != kept_.end(); ++kept) {
    const auto is_wanted = [&](const std::string& name) { return wanted.contains(name); };
    if (kept->platform != platform.name || !std::ranges::all_of(kept->names, is_wanted)) continue;
    for (const std::string& name : kept->names) wanted.erase(name);
    objects.push_back(kept->object);
    std::rotate(kept_.begin(), kept, kept + 1);
  }
  return objects;
}

void ObjectCompiler::keep(Kept kept) {
  constexpr std::size_t most_kept = 24;
  if (contains(kept.names, Image::guard_name)) return;
  const std::scoped_lock lock(mutex_);
  kept_.push_front(std::move(kept));
  if (kept_.size() > most_kept) kept_.pop_back();
}

Objects ObjectCompiler::compile(const Functions& functions, const Platform& platform, int threads) {
  std::map<std::string, const loop::Function*> wanted;
  for (const auto& [name, function] : functions) wanted[name] = &function;
  const Objects reused = reuse(wanted, platform);

  const std::vector<Hand> hands = deal(wanted, threads);
  Objects objects(hands.size());
  runtime::run_jobs(static_cast<int>(hands.size()), threads, [&](int i) {
    objects[i] = codegen::compile_object(hands[i], platform);
    keep({platform.name, map_to_vector(hands[i], &loop::Function::name), objects[i]});
  });
  append(objects, reused);
  return objects;
}

}  // namespace rabbet::jit
