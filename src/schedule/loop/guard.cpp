// A guard as native code: the checks in order, leaving at the first that fails.

#include <cstddef>

#include "base/algorithm.hpp"
#include "base/dtype.hpp"
#include "schedule/loop/emit.hpp"
#include "schedule/loop/scope.hpp"

namespace rabbet::loop {
namespace {

Address field(Builder& builder, int input, std::size_t offset) {
  return {builder.argument(0), static_cast<std::int64_t>((input * sizeof(Tensor)) + offset)};
}

Val dimension(Builder& builder, int input, std::size_t dims_offset, std::int64_t axis) {
  return builder.load({}, field(builder, input, dims_offset + offsetof(Dims, values) + (8 * axis)));
}

/// Does what SymbolSource::read does.
Val read(Builder& builder, const SymbolSource& source, DType dtype) {
  if (source.kind != SymbolSource::Kind::Element) {
    const bool is_size = source.kind == SymbolSource::Kind::Size;
    return dimension(builder, source.input, is_size ? offsetof(Tensor, shape) : offsetof(Tensor, strides),
                     source.position[0]);
  }
  Val address = builder.load({}, field(builder, source.input, offsetof(Tensor, data)));
  for (const int axis : count_to(source.position.size())) {
    address = address + dimension(builder, source.input, offsetof(Tensor, strides), axis) *
                            (source.position[axis] * size_of(dtype));
  }
  const auto is_raw = [&](DType other) {
    return is_integer(other) && !is_signed_integer(other) && size_of(other) == size_of(dtype);
  };
  const Val element =
      builder.load_here({is_integer(dtype) ? dtype : *std::ranges::find_if(all_dtypes(), is_raw)}, {address});
  return cast(dtype == DType::Bool ? cast(element, DType::Bool) : element, DType::I64);
}

}  // namespace

Function emit_guard(const Guard& guard, std::string name) {
  Builder builder(2);
  const auto demand = [&](Val condition) {
    builder.when(~condition, [&] { builder.leave(builder.constant(1)); });
  };
  for (const int input : count_to(guard.inputs.size())) {
    demand(equal(builder.load({DType::U8}, field(builder, input, offsetof(Tensor, dtype))),
                 static_cast<int>(guard.inputs[input].dtype)));
    demand(equal(builder.load({}, field(builder, input, offsetof(Tensor, shape) + offsetof(Dims, rank))),
                 guard.inputs[input].rank));
  }

  // A symbol is read where it is first needed, which is after the checks that make reading it safe.
  std::vector<Val> symbols(guard.symbols.size());
  const auto symbol = [&](int id) {
    const SymbolSource& source = guard.symbols[id];
    if (symbols[id]) return symbols[id];
    symbols[id] = read(builder, source, guard.inputs[source.input].dtype);
    if (source.kind == SymbolSource::Kind::Size) demand(cast(symbols[id], DType::U64) < max_size + 1);
    return symbols[id];
  };
  const Scope::Provider provider = [&](const Expr& expr) {
    const Atom* atom = expr.as_atom();
    return atom != nullptr && atom->kind == Atom::Kind::Symbol ? symbol(atom->id) : Val();
  };
  const Scope scope(builder, provider);
  for (const Expr& condition : guard.conditions) demand(scope.condition(condition));
  for (const int id : count_to(symbols.size()))
    builder.store({builder.argument(1), std::int64_t{8} * id}, symbol(id));
  return builder.finish(std::move(name));
}

}  // namespace rabbet::loop
