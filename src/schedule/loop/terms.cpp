#include "schedule/loop/terms.hpp"

#include "base/algorithm.hpp"
#include "base/checked.hpp"
#include "base/dtype.hpp"
#include "base/error.hpp"
#include "ir/number.hpp"
#include "schedule/axes.hpp"
#include "schedule/loop/math.hpp"
#include "shape/analysis.hpp"

namespace rabbet::loop {
namespace {

using schedule::Term;
using schedule::TermId;
using Kind = Term::Kind;

}  // namespace

bool is_tap(const Stage& stage, const Term& access) {
  const auto* how = std::get_if<schedule::Vectorized>(&stage.strategy);
  return how != nullptr && how->is_window && !stage.inner.empty() &&
         access.expr.depends_on(stage.inner.back().id);
}

DType stored_dtype(DType dtype) {
  if (dtype == DType::Bool) return DType::U8;
  if (is_opaque(dtype)) return arithmetic_dtype(dtype);
  return arithmetic_dtype(dtype) == dtype ? dtype : DType::U16;
}

Val from_stored(Val stored, DType dtype) {
  if (dtype == DType::F16) return cast(bitcast(stored, DType::F16), DType::F32);
  if (dtype == DType::BF16) return bitcast(cast(stored, DType::U32) << 16, DType::F32);
  return cast(stored, arithmetic_dtype(dtype));
}

Val to_stored(Val value, DType dtype) {
  if (dtype == DType::F16) return bitcast(cast(value, DType::F16), DType::U16);
  if (dtype != DType::BF16) return cast(value, stored_dtype(dtype));
  const Val bits = bitcast(value, DType::U32);
  const Val nearest_even = bits + 0x7fff + ((bits >> 16) & 1);
  const Val quiet_nan = bits | 0x400000;
  return cast(select(equal(value, value), nearest_even, quiet_nan) >> 16, DType::U16);
}

Terms::Terms(Frame& frame, const Scope& scope, const Lanes& lanes)
    : frame_(frame),
      builder_(frame.builder()),
      lanes_(lanes),
      first_lane_(scope),
      all_lanes_(lanes.count == 1 ? scope
                                  : scope.with(lanes.axis, scope[lanes.axis] + builder_.iota(lanes.count))),
      values_(frame.stage().terms.size()) {}

Val Terms::operator[](TermId id) {
  if (!values_[id]) values_[id] = emit(id);
  return values_[id];
}

void Terms::store() {
  for (const TermId id : count_to(values_.size())) {
    if (frame_.stage()[id].kind == Kind::Store) emit(id);
  }
}

Val Terms::emit(TermId id) {
  const Term& term = frame_.stage()[id];
  for (const TermId binding : term.bindings) (*this)[binding];
  const auto operand = [&](int position) { return (*this)[term.operands[position]]; };
  switch (term.kind) {
    case Kind::Literal: return builder_.constant(term.number, arithmetic_dtype(term.dtype));
    case Kind::Formula:
      return term.dtype == DType::Bool ? all_lanes_.condition(term.expr) : all_lanes_.integer(term.expr);
    case Kind::Seed: return frame_.seed() + builder_.constant(term.number, DType::U64) * 0x9e3779b97f4a7c15;
    case Kind::Apply: return apply(term);
    case Kind::MultiplyAdd: {
      const std::array values{operand(0), operand(1), operand(2)};
      return multiply_add(values[0], values[1], values[2]);
    }
    case Kind::Check: return check(id);
    case Kind::Bind: {
      const Val value = operand(0);
      first_lane_ = first_lane_.with(term.id, value);
      all_lanes_ = all_lanes_.with(term.id, value);
      return value;
    }
    case Kind::Load: return load(term);
    case Kind::Store: store(term); return {};
    default: bug("a reduction is used before it is computed");
  }
}

Val Terms::apply(const Term& term) {
  std::vector<Val> operands = map_to_vector(term.operands, [&](TermId id) { return (*this)[id]; });
  const DType from = frame_.stage()[term.operands.front()].dtype;
  if (term.op == Op::Bitcast)
    return from_stored(bitcast(to_stored(operands[0], from), stored_dtype(term.dtype)), term.dtype);
  if (term.op != Op::Cast) return apply_inline(term.op, std::move(operands));
  const Val value = cast(operands[0], arithmetic_dtype(term.dtype));
  return value.dtype() == term.dtype ? value : from_stored(to_stored(value, term.dtype), term.dtype);
}

Val Terms::active(const Term& term) {
  return both(lanes_.mask, term.valid == 1 ? Val() : all_lanes_.condition(term.valid));
}

Val Terms::check(TermId id) {
  const Term& term = frame_.stage()[id];
  const Val holds = (*this)[term.operands[0]];
  const Val value = (*this)[term.operands[1]];
  const Val fails = both(~holds, active(term));
  builder_.when(any(fails), [&] {
    if (term.redoes) return frame_.report(id, builder_.constant(0));
    const Val culprits = Variable(fails).get();  // Keeps the search for the value inside the branch.
    frame_.report(id,
                  fold_lanes(Op::Max, select(culprits, cast(value, DType::I64), Interval::minus_infinity)));
  });
  return select(holds, value, (*this)[term.operands[2]]);
}

void Terms::prefetch(const Term& term) {
  if (term.ahead == 0) return;
  const auto [base, displacement] =
      first_lane_.address(frame_.buffer(term.id), term.expr, size_of(term.dtype));
  builder_.prefetch({base + first_lane_.integer(term.ahead), displacement});
}

Terms::Access Terms::access(const Term& term) {
  const auto varies = [&](TermId binding) { return values_[binding].lanes() > 1; };
  const auto stride =
      std::ranges::any_of(term.bindings, varies) ? std::nullopt : stride_along(term.expr, lanes_.axis);
  const auto address = [&](const Scope& scope) {
    return scope.address(frame_.buffer(term.id), term.expr, size_of(term.dtype));
  };
  const Val mask = active(term);
  if (stride == Expr(1)) {
    const Address first = address(first_lane_);
    if (!is_tap(frame_.stage(), term)) prefetch(term);
    return {first, lanes_.count, mask};
  }
  const Address addresses = address(stride == Expr(0) ? first_lane_ : all_lanes_);
  if (addresses.base.lanes() > 1) return {addresses, lanes_.count, mask};
  return {addresses, 1, term.valid == 1 ? Val() : any(mask)};
}

/// Elements that lie close together are part of a longer vector, which is quicker than a gather or a scatter.
/// Accesses to their neighbours share that vector.
std::optional<Terms::Spaced> Terms::spaced(const Term& term) {
  const int spacing = schedule::spacing_along(term.expr, lanes_.axis).value_or(1);
  const Stage& stage = frame_.stage();
  if (spacing == 1 || lanes_.count == 1 || !term.bindings.empty() || size_of(term.dtype) != 4 ||
      stage.is<schedule::Ordered>())
    return std::nullopt;
  const auto phase_of = [&](const Term& access) { return floor_mod(access.expr.constant_term(), spacing); };
  const Expr start = term.expr - phase_of(term);
  Spaced spaced{.address = first_lane_.address(frame_.buffer(term.id), start, size_of(term.dtype)),
                .sharers = std::vector<const Term*>(spacing),
                .phase = static_cast<int>(phase_of(term))};
  for (const Term& other : stage.terms) {
    if (other.kind == term.kind && other.id == term.id && other.valid == term.valid &&
        other.expr - phase_of(other) == start)
      spaced.sharers[phase_of(other)] = &other;
  }
  const int count = lanes_.count;
  const Val wanted = splat(both(active(term), builder_.constant(1, DType::Bool)), count);
  const Val none = splat(builder_.constant(0, DType::Bool), count);
  spaced.mask =
      shuffle(wanted, none, map_to_vector(count_to(std::size_t{1} * count * spacing), [&](int lane) {
                return spaced.sharers[lane % spacing] != nullptr ? lane / spacing : count;
              }));
  return spaced;
}

/// The last of the stores that share a vector does them all.
void Terms::store_spaced(const Term& term, const Spaced& spaced) {
  if (&term != std::ranges::max(spaced.sharers, std::less())) return;
  const int count = lanes_.count;
  const auto spacing = static_cast<int>(spaced.sharers.size());
  const auto two_from = [&](int phase) {
    const auto value_at = [&](int at) {
      const Term* sharer = spaced.sharers[at % spacing];
      return splat(value_to_store(sharer != nullptr ? *sharer : term), count);
    };
    const Val first = value_at(phase);
    return shuffle(first, value_at(phase + 1), count_to(std::size_t{2} * count));
  };
  const Val low = two_from(0);
  const auto order = map_to_vector(count_to(spaced.mask.lanes()),
                                   [&](int lane) { return lane % spacing * count + lane / spacing; });
  builder_.store(spaced.address, shuffle(low, two_from(2), order), spaced.mask);
}

Val Terms::load(const Term& term) {
  if (const auto wide = spaced(term)) {
    const Val all = builder_.load({stored_dtype(term.dtype), wide->mask.lanes()}, wide->address, wide->mask);
    const auto own = map_to_vector(count_to(lanes_.count), [&](int lane) {
      return lane * static_cast<int>(wide->sharers.size()) + wide->phase;
    });
    return from_stored(shuffle(all, all, own), term.dtype);
  }
  const auto [address, lanes, mask] = access(term);
  const Type type{stored_dtype(term.dtype), lanes};
  const bool is_rewritten = term.id == frame_.stage().store().id && frame_.stage().is<schedule::Ordered>();
  return from_stored(is_rewritten ? builder_.load_here(type, address) : builder_.load(type, address, mask),
                     term.dtype);
}

Val Terms::value_to_store(const Term& term) {
  // Storing rounds as a cast to a 16-bit float does, so that is not done twice.
  const Term& source = frame_.stage()[term.operands[0]];
  const bool is_rounding = source.kind == Kind::Apply && source.op == Op::Cast &&
                           frame_.stage()[source.operands[0]].dtype == arithmetic_dtype(term.dtype);
  return to_stored((*this)[is_rounding ? source.operands[0] : term.operands[0]], term.dtype);
}

void Terms::store(const Term& term) {
  if (const auto wide = spaced(term)) return store_spaced(term, *wide);
  Val value = value_to_store(term);
  const auto [address, lanes, mask] = access(term);
  // An axis that turned out to have one element leaves a vector for a single address.
  if (value.lanes() > lanes) value = shuffle(value, value, {0});
  builder_.store(address, splat(value, lanes), mask);
}

Val Terms::accumulate(TermId id, Val total) {
  const Term& term = frame_.stage()[id];
  const Term& element = frame_.stage()[term.operands.front()];
  const bool adds_products =
      term.kind == Kind::Reduce && term.op == Op::Add && element.kind == Kind::Apply && element.op == Op::Mul;
  const std::vector<TermId>& factors =
      term.operands.size() == 1 && adds_products ? element.operands : term.operands;
  const Val first = (*this)[factors.front()];
  return factors.size() == 2 ? multiply_add(first, (*this)[factors[1]], total)
                             : loop::apply(term.op, {total, first});
}

Val identity(Builder& builder, const Term& term, int lanes) {
  return splat(builder.constant(ir::identity_of(term.op, term.dtype), arithmetic_dtype(term.dtype)), lanes);
}

}  // namespace rabbet::loop
