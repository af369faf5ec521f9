#include "jit/guard_record.hpp"

#include "base/algorithm.hpp"
#include "base/error.hpp"
#include "shape/analysis.hpp"
#include "shape/print.hpp"

namespace rabbet::jit {
namespace {

std::string to_string(const InputForm& form) {
  return fmt::format("{} of rank {}", name_of(form.dtype), form.rank);
}

bool holds(const Tape& tape, std::span<const std::int64_t> symbols) {
  std::vector<std::int64_t> values;
  try {
    tape.evaluate(symbols, values);
  } catch (const Error&) {
    return false;  // Sizes that overflow pass no guard.
  }
  return values.back() != 0;
}

}  // namespace

GuardRecord GuardRecord::of(const Guard& guard, std::vector<std::string> input_names) {
  GuardRecord record{guard.inputs, std::move(input_names), guard.symbols};
  const auto names =
      map_to_vector(count_to(guard.symbols.size()), [&](int id) { return record.name_of_symbol(id); });
  for (const int position : count_to(guard.conditions.size())) {
    const Expr& expr = guard.conditions[position];
    Condition& condition = record.conditions.emplace_back();
    condition.text =
        guard.captions.contains(position) ? guard.captions.at(position) : rabbet::to_string(expr, names);
    for_each_atom(expr, [&](const Atom& atom) {
      if (atom.kind == Atom::Kind::Symbol) intern(condition.symbols, atom.id);
    });
    std::ranges::sort(condition.symbols);
    TapeWriter{condition.tape}(expr);
  }
  return record;
}

std::optional<std::string> GuardRecord::failure(std::span<const Tensor> tensors) const {
  for (const int input : count_to(inputs.size())) {
    const InputForm form = InputForm::of(tensors[input]);
    if (form != inputs[input])
      return fmt::format("{} is {} failed: {}", input_names[input], to_string(inputs[input]),
                         to_string(form));
  }
  std::vector<std::int64_t> values(symbols.size());
  for (const Condition& condition : conditions) {
    for (const int id : condition.symbols) values[id] = symbols[id].read(tensors[symbols[id].input]);
    if (holds(condition.tape, values)) continue;
    return fmt::format("{} failed: {}", condition.text, join(condition.symbols, ", ", [&](int id) {
                         return condition.symbols.size() == 1
                                    ? std::to_string(values[id])
                                    : fmt::format("{} = {}", name_of_symbol(id), values[id]);
                       }));
  }
  return std::nullopt;
}

std::vector<std::string> GuardRecord::lines() const {
  auto lines = map_to_vector(count_to(inputs.size()), [&](int input) {
    return fmt::format("{} is {}", input_names[input], to_string(inputs[input]));
  });
  for (const Condition& condition : conditions) {
    if (lines.back() != condition.text) lines.push_back(condition.text);
  }
  return lines;
}

}  // namespace rabbet::jit
