#include "passes/sum_early.hpp"

#include <utility>

#include "base/algorithm.hpp"
#include "ir/analysis.hpp"
#include "ir/elementwise.hpp"
#include "ir/views.hpp"
#include "passes/rewrite.hpp"
#include "shape/analysis.hpp"

namespace rabbet::passes {
namespace {

using namespace ir;

/// With fewer, summing the left factor costs about as much as multiplying it.
constexpr std::int64_t min_columns = 16;

bool is_bias(Value value) { return beneath_views(value).node().is<Constant, Literal>(); }

/// One of the tensors whose sum is summed.
struct Addend {
  Factor factor;
  bool is_shared = false;  ///< It has to be computed anyway.
};

class Sum {
 public:
  Sum(Value value, const std::vector<int>& users)
      : value_(value),
        axes_(value.node().as<Reduce>()->axes),
        shape_(value.operand(0).shape()),
        users_(users) {
    collect({value.operand(0), indices_of(shape_)}, /*is_shared=*/false, 0);
  }

  Value rewrite() const {
    Value products;
    Value others;
    for (const auto& [factor, is_shared] : addends_) {
      const Value early = summed_early(factor, is_shared);
      Value& total = early ? products : others;
      const Value addend = early ? early : view(factor.tensor, shape_, factor.index);
      total = total ? total + addend : addend;
    }
    if (!products) return value_;
    return others ? products + reduce(Op::Add, others, axes_) : products;
  }

 private:
  void collect(const Factor& factor, bool is_shared, int depth) {
    constexpr int max_depth = 6;
    const auto& [tensor, index] = factor;
    is_shared |= users_[tensor.id()] > 1;
    const auto* seen = tensor.node().as<View>();
    if (depth < max_depth && seen != nullptr && seen->valid == 1) {
      collect({tensor.operand(0), Substitution::of_indices(index)(seen->index)}, is_shared, depth + 1);
    } else if (depth < max_depth && applies(tensor, Op::Add) && (!is_shared || is_bias(tensor.operand(1)))) {
      for (const int side : {0, 1}) collect({tensor.operand(side), index}, is_shared, depth + 1);
    } else {
      addends_.push_back({factor, is_shared});
    }
  }

  /// Nothing, unless it is a product in which that pays.
  Value summed_early(const Factor& factor, bool is_shared) const {
    if (!is_float32_product(factor.tensor)) return {};
    const Contract product = *factor.tensor.node().as<Contract>();
    Shape all = shape_;
    append(all, product.extents);
    std::vector<Expr> at = indices_of(all);
    std::vector<Expr> position = factor.index;
    append(position, std::span(at).subspan(shape_.size()));
    const std::vector<Expr> left = Substitution::of_indices(position)(product.left);
    const std::vector<Expr> right = Substitution::of_indices(position)(product.right);

    Shape result = shape_;
    Expr columns = 1;
    for (const int axis : count_to(shape_.size())) {
      if (contains(axes_, axis)) {
        if (uses(right, axis)) return {};
        result[axis] = 1;
        at[axis] = 0;
      } else if (!uses(left, axis)) {
        columns *= std::exchange(all[axis], 1);
        at[axis] = 0;
      }
    }
    const auto depth = rabbet::product(product.extents).constant();
    if (!depth || columns.constant().value_or(0) < std::max(min_columns, is_shared ? *depth : 0) ||
        !is_finite_weight(factor.tensor.operand(1)))
      return {};
    const Value rows = reduce(Op::Add, view(factor.tensor.operand(0), all, left), axes_, /*keep_axes=*/true);
    return reshape(
        contract({rows, at}, {factor.tensor.operand(1), right}, result, product.extents, DType::F32),
        value_.shape());
  }

  Value value_;
  std::vector<int> axes_;
  Shape shape_;  ///< Of what is summed.
  const std::vector<int>& users_;
  std::vector<Addend> addends_;
};

}  // namespace

Program sum_early(const Program& program, Assumptions& assumptions) {
  const std::vector<bool> constant = find_constants(program);
  return rewrite_knowing_users(
      program, assumptions, [&](Value value, NodeId original, const std::vector<int>& users) {
        const auto* sum = value.node().as<Reduce>();
        if (sum == nullptr || sum->op != Op::Add || value.dtype() != DType::F32 || constant[original])
          return value;
        return Sum(value, users).rewrite();
      });
}

}  // namespace rabbet::passes
