#include "schedule/inliner.hpp"

#include "base/algorithm.hpp"
#include "base/dtype.hpp"
#include "base/error.hpp"
#include "shape/analysis.hpp"

namespace rabbet::schedule {

using namespace ir;
using Kind = Term::Kind;

Expr Placement::offset(const Position& position) const { return start + offset_of(position, strides); }

Position Inliner::add_axes(std::vector<Axis>& list, const Shape& shape, std::span<const int> order) {
  Position position(shape.size());
  for (const int axis : order) {
    if (shape[axis] != 1) position[axis] = list.emplace_back(stage.new_axis(shape[axis])).index();
  }
  return position;
}

TermId Inliner::load(DType dtype, const Placement& from, const Position& position, const Expr& valid) {
  return stage.add(
      {.kind = Kind::Load, .dtype = dtype, .id = from.buffer, .expr = from.offset(position), .valid = valid});
}

void Inliner::store(TermId value, const Placement& to, const Position& position, const Expr& valid) {
  stage.add({.kind = Kind::Store,
             .dtype = stage[value].dtype,
             .operands = {value},
             .id = to.buffer,
             .expr = to.offset(position),
             .valid = valid});
}

TermId Inliner::at(NodeId id, const Position& position, const Expr& valid) {
  const Digest key = digest_of(id, position, valid);
  if (const auto found = known_.find(key); found != known_.end()) return found->second;
  const auto placement = locate_(id);
  const TermId term =
      placement ? load(program_[id].dtype, *placement, position, valid) : compute(id, position, valid);
  return known_[key] = term;
}

std::vector<TermId> Inliner::operands_at(const Node& node, const Position& position, const Expr& valid) {
  return map_to_vector(node.operands, [&](NodeId operand) { return at(operand, position, valid); });
}

TermId Inliner::compute(NodeId id, const Position& position, const Expr& valid) {
  const Node& node = program_[id];
  if (node.origin >= 0 && !node.is<Literal>()) intern(stage.origins, node.origin);
  if (node.is<Contract>()) contraction = id;
  const auto leaf = [&](Kind kind, const Number& number, const Expr& expr) {
    return stage.add({.kind = kind, .dtype = node.dtype, .expr = expr, .number = number});
  };
  return std::visit(
      Overloaded{
          [&](const Literal& literal) { return leaf(Kind::Literal, literal.value, 0); },
          [&](const Seed& seed) { return leaf(Kind::Seed, seed.stream, 0); },
          [&](const Formula& formula) {
            return leaf(Kind::Formula, 0, Substitution::of_indices(position)(formula.value));
          },
          [&](const Elementwise& primitive) { return elementwise(node, primitive.op, position, valid); },
          [&](const Check& check) {
            return stage.add({.kind = Kind::Check,
                              .dtype = node.dtype,
                              .operands = operands_at(node, position, valid),
                              .id = node.origin,
                              .expr = check.detail,
                              .valid = valid,
                              .message = check.message,
                              .redoes = check.redoes});
          },
          [&](const View& primitive) { return view(node, primitive, position, valid); },
          [&](const Gather&) {
            const NodeId data = node.operands[0];
            return at(data, indirect(program_[data], std::span(node.operands).subspan(1), position, valid),
                      valid);
          },
          [&](const Reduce& primitive) { return reduce(node, primitive, position); },
          [&](const Contract& primitive) { return contract(node, primitive, position); },
          [&](const Stack&) { return choose(id, position, valid); },
          [](const auto&) -> TermId { bug("a primitive that needs a buffer was inlined"); },
      },
      node.primitive);
}

TermId Inliner::elementwise(const Node& node, Op op, const Position& position, const Expr& valid) {
  std::vector<TermId> operands = operands_at(node, position, valid);
  if (op == Op::Add && is_float(node.dtype)) {
    for (const int side : {0, 1}) {
      // A product with another user is rounded for that one, and the two must agree.
      const auto* product = program_[node.operands[side]].as<Elementwise>();
      const Term& term = stage[operands[side]];
      if (product == nullptr || product->op != Op::Mul || users_[node.operands[side]] > 1 ||
          term.kind != Kind::Apply)
        continue;
      return stage.add({.kind = Kind::MultiplyAdd,
                        .dtype = node.dtype,
                        .operands = {term.operands[0], term.operands[1], operands[1 - side]}});
    }
  }
  return stage.add({.kind = Kind::Apply, .dtype = node.dtype, .op = op, .operands = std::move(operands)});
}

TermId Inliner::view(const Node& node, const View& view, const Position& position, const Expr& valid) {
  Substitution here = Substitution::of_indices(position);
  const Expr inside = here(view.valid);
  if (inside == 1) return at(node.operands[0], here(view.index), valid);
  const TermId fill = stage.add({.kind = Kind::Literal, .dtype = node.dtype, .number = view.fill});
  if (inside == 0) return fill;
  const TermId condition = stage.add({.kind = Kind::Formula, .dtype = DType::Bool, .expr = inside});
  const TermId value = at(node.operands[0], here(view.index), valid && inside);
  return stage.add(
      {.kind = Kind::Apply, .dtype = node.dtype, .op = Op::Select, .operands = {condition, value, fill}});
}

TermId Inliner::choose(NodeId id, Position position, const Expr& valid) {
  const Expr choice = position.back();
  position.pop_back();
  if (!stack) stack = StackUse{id, position, valid, choice};
  stack->is_regular &= choice.constant() && position == stack->position;
  if (!stack->is_regular) return stage.add({.dtype = program_[id].dtype});
  // The first element of a tile is valid if any is, and under its condition all share their work.
  return at(program_[id].operands.at(choice.constant_term()), position, stack->valid);
}

Position Inliner::indirect(const Node& data, std::span<const NodeId> tensors, const Position& position,
                           const Expr& valid) {
  return map_to_vector(count_to(tensors.size()), [&](int axis) -> Expr {
    const TermId id = at(tensors[axis], position, valid);
    if (stage[id].kind == Kind::Formula) return stage[id].expr;
    if (stage[id].kind == Kind::Literal) return std::get<std::int64_t>(stage[id].number);
    // An axis of size 1 would make the index constant, and its check would be dropped with it.
    const Axis bound = stage.new_axis(data.shape[axis] == 1 ? 2 : data.shape[axis]);
    stage.add({.kind = Kind::Bind, .dtype = DType::I64, .operands = {id}, .id = bound.id});
    return bound.index();
  });
}

TermId Inliner::reduce(const Node& node, const Reduce& reduce, Position position) {
  const Position inner = add_axes(stage.inner, program_[node.operands[0]].shape, reduce.axes);
  for (const int axis : reduce.axes) position.insert(position.begin() + axis, inner[axis]);
  const TermId element = at(node.operands[0], position);
  return stage.add({.kind = Kind::Reduce, .dtype = node.dtype, .op = reduce.op, .operands = {element}});
}

TermId Inliner::contract(const Node& node, const Contract& contract, Position position) {
  const Expr asked = std::accumulate(position.begin(), position.end(), Expr());
  append(position, add_axes(stage.inner, contract.extents, count_to(contract.extents.size())));
  Substitution here = Substitution::of_indices(position);
  const auto factor = [&](NodeId id, const Position& index) {
    const TermId term = at(id, here(index));
    if (program_[id].dtype == node.dtype) return term;
    return stage.add({.kind = Kind::Apply, .dtype = node.dtype, .op = Op::Cast, .operands = {term}});
  };
  const TermId left = factor(node.operands[0], contract.left);
  const TermId right = factor(node.operands[1], contract.right);
  return stage.add({.kind = Kind::Reduce,
                    .dtype = node.dtype,
                    .op = Op::Add,
                    .operands = {left, right},
                    .expr = asked,
                    .summing = contract.summing});
}

}  // namespace rabbet::schedule
