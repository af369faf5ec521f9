#pragma once

// The loop IR: structured loops over explicit vectors. Addresses are int64 values.

#include <string>
#include <vector>

#include "ir/op.hpp"

namespace rabbet::loop {

using ir::Number;
using ir::Op;

struct Type {
  bool operator==(const Type&) const = default;

  DType dtype = DType::I64;
  int lanes = 1;
};

// clang-format off
enum class Opcode : std::uint8_t {
  //               Operands, [optional ones]      `number`
  Constant,     //                                the value
  Argument,     //                                its position
  Iota,         //
  Splat,        // scalar
  Shuffle,      // vector, vector                                 lanes are numbered through both
  Any,          // mask
  Bits,         // mask                                           an int64 with a bit for each lane
  CountBits,    // int64
  LowestBit,    // int64                                          its position, where there is one
  Apply,        // those of `op`
  MultiplyAdd,  // a, b, c                        1 if the result is to take c's register
  DotAdd,       // a, b, c                        b's dtype       c + the products of the parts of a's and b's words
  Scale,        // x, n                                           x * 2^n, for a whole float n with |n| < 250
  Load,         // address(es), [mask]            displacement    lanes that are masked off read as zero
  Store,        // address(es), value, [mask]     displacement
  Prefetch,     // address                        displacement
  Stack,        //                                bytes           the address of that much aligned memory
  Variable,     //
  Get,          // variable
  Set,          // variable, value
  Loop,         // begin, end, step                               within `body`, its value is the counter
  If,           // condition
  Call,         // arguments
  Return,       // value
};
// clang-format on

struct Instruction {
  Opcode opcode;
  Type type;
  std::vector<int> operands;
  Op op = Op::Add;
  Number number;
  std::vector<int> shuffle;
  std::string callee;
  std::vector<int> body;
};

/// Takes int64 arguments and returns an int64, which is 0 if it runs to its end.
struct Function {
  std::string name;
  int argument_count = 0;
  std::vector<Instruction> instructions;
  std::vector<int> body;
};

void hash_into(Hasher& hasher, const Instruction& instruction);
std::string to_string(const Function& function);

}  // namespace rabbet::loop
