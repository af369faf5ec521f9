#include "schedule/loop/function.hpp"

#include <fmt/core.h>

#include "ir/number.hpp"

namespace rabbet::loop {
namespace {

void print(const Function& function, const std::vector<int>& body, int depth, std::string& text) {
  static constexpr auto names = std::to_array<std::string_view>(
      {"constant",   "argument", "iota",         "splat",   "shuffle", "any",  "bits",  "count_bits",
       "lowest_bit", "",         "multiply_add", "dot_add", "scale",   "load", "store", "prefetch",
       "stack",      "variable", "get",          "set",     "loop",    "if",   "call ", "return"});
  for (const int id : body) {
    const Instruction& instruction = function.instructions[id];
    const std::string_view name = instruction.opcode == Opcode::Apply
                                      ? name_of(instruction.op)
                                      : names.at(static_cast<int>(instruction.opcode));
    text += fmt::format("{:{}}v{}: {}x{} = {}{}", "", 2 * depth, id, name_of(instruction.type.dtype),
                        instruction.type.lanes, name, instruction.callee);
    for (const int operand : instruction.operands) text += fmt::format(" v{}", operand);
    const bool has_number = instruction.opcode <= Opcode::Argument || instruction.number != Number(0);
    text += has_number ? fmt::format(" {}\n", ir::to_string(instruction.number)) : "\n";
    print(function, instruction.body, depth + 1, text);
  }
}

}  // namespace

void hash_into(Hasher& hasher, const Instruction& instruction) {
  hasher(instruction.opcode, instruction.type.dtype, instruction.type.lanes, instruction.operands,
         instruction.op, instruction.shuffle, instruction.callee, instruction.body);
  ir::hash_into(hasher, instruction.number);
}

std::string to_string(const Function& function) {
  std::string text = function.name + ":\n";
  print(function, function.body, 1, text);
  return text;
}

}  // namespace rabbet::loop
