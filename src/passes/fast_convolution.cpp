#include "passes/fast_convolution.hpp"

#include "base/algorithm.hpp"

#include "ir/elementwise.hpp"
#include "ir/views.hpp"
#include "passes/rewrite.hpp"
#include "passes/skip_zeros.hpp"
#include "passes/toom_cook.hpp"
#include "passes/view_of_origin.hpp"
#include "shape/analysis.hpp"

namespace rabbet::passes {
namespace {

using namespace ir;

/// With fewer channels, the transforms cost more than they save.
constexpr std::int64_t min_channels = 16;
/// With fewer outputs, reading the larger weights does.
constexpr std::int64_t min_outputs = 8;
/// After a ReLU, most of so many channels are zero, and skipping those saves more.
constexpr std::int64_t many_channels = 512;
constexpr int max_taps_per_group = 5;
/// Tiles of 4x4 make a weight four times as large. Past this many elements it gets tiles of 2x2.
constexpr std::int64_t max_quadrupled_weight = 1 << 20;

/// An axis along which the left factor is read at output + dilation * tap.
struct Window {
  Expr tile_count(const Expr& length) const {
    return ceil_div(length, method.outputs() * dilation) * dilation;
  }
  int factor_count() const { return method.products() * groups; }

  int source_axis;
  int weight_axis;
  int output;  ///< The ids of the two indices.
  int tap;
  int taps;
  std::int64_t dilation;
  int groups;  ///< A long filter is the sum of several short ones.
  ToomCook method;
};

std::ptrdiff_t count_uses(const std::vector<Expr>& index, int id) {
  return std::ranges::count_if(index, [&](const Expr& expr) { return expr.depends_on(id); });
}

std::optional<Window> window_along(const Contract& product, int rank, int source_axis) {
  const Expr& index = product.left[source_axis];
  if (index.monomials().size() != 2 || index.constant_term() != 0 || !is_affine(index)) return std::nullopt;
  const int output = index.monomials()[0].factors[0]->id;
  const int tap = index.monomials()[1].factors[0]->id;
  if (output >= rank || tap < rank || tap >= step_index || stride_along(index, output) != Expr(1))
    return std::nullopt;
  const std::int64_t dilation = stride_along(index, tap).value_or(0).constant().value_or(0);
  const Expr& length = product.extents[tap - rank];
  const auto weight_axis = std::ranges::find(product.right, Expr::index(tap, length));
  const bool is_plain = count_uses(product.left, output) == 1 && count_uses(product.left, tap) == 1 &&
                        count_uses(product.right, output) == 0 && count_uses(product.right, tap) == 1;
  if (!is_plain || dilation < 1 || weight_axis == product.right.end() || !length.constant())
    return std::nullopt;
  if (!Interval{2, 4 * max_taps_per_group}.contains(length.constant_term())) return std::nullopt;
  const auto taps = static_cast<int>(length.constant_term());
  const int groups = (taps + max_taps_per_group - 1) / max_taps_per_group;
  return Window{source_axis, static_cast<int>(weight_axis - product.right.begin()),
                output,      tap,
                taps,        dilation,
                groups,      ToomCook(4, (taps + groups - 1) / groups)};
}

/// Applies a transform to each run of `length` along the last axis of a row-major grid, and moves that axis
/// first.
std::vector<Value> along_last_axis(const std::vector<Value>& grid, std::size_t length,
                                   const auto& transform) {
  const std::size_t runs = grid.size() / length;
  std::vector<Value> result;
  for (std::size_t run = 0; run < runs; ++run) {
    const auto part = std::span(grid).subspan(run * length, length);
    const std::vector<Value> transformed = transform(std::vector(part.begin(), part.end()));
    result.resize(runs * transformed.size());
    for (std::size_t i = 0; i < transformed.size(); ++i) result[i * runs + run] = transformed[i];
  }
  return result;
}

class Convolution {
 public:
  Convolution(Value value, const std::vector<int>& users)
      : value_(value),
        users_(users),
        product_(*value.node().as<Contract>()),
        input_(value.operand(0)),
        weights_(value.operand(1)) {
    for (const int axis : count_to(input_.rank())) {
      if (auto window = window_along(product_, value.rank(), axis)) windows_.push_back(*std::move(window));
    }
  }

  bool is_worth_it() {
    const auto is_short = [](const Window& window) { return window.taps <= 3; };
    // Two taps along one axis alone save too little.
    if (windows_.size() == 1 ? windows_[0].taps == 2
                             : windows_.size() != 2 || !std::ranges::all_of(windows_, is_short))
      return false;
    Expr channels_in = product(product_.extents);
    Expr outputs = 1;
    for (const Window& window : windows_) {
      if (weights_.size(window.weight_axis) != window.taps) return false;
      channels_in = floor_div(channels_in, window.taps);
      outputs *= value_.size(window.output);
    }
    if (std::min(channels_in.constant().value_or(0), columns_of(value_).constant().value_or(0)) <
        min_channels)
      return false;
    if (channels_in.constant_term() >= many_channels && may_skip_zeros(value_)) return false;
    return value_.assumptions().expect(outputs >= min_outputs);
  }

  Value rewrite() {
    if (windows_.size() == 2 && product(weights_.shape()).constant_term() > max_quadrupled_weight) {
      for (Window& window : windows_) window.method = ToomCook(5 - window.taps, window.taps);
    }
    return untile(multiply());
  }

 private:
  Shape per_window(const auto& size_of) const {
    return map_to_vector(windows_, [&](const Window& window) { return Expr(size_of(window)); });
  }

  /// The input's axes with those that are summed over last, where the vectors of the transform will run.
  std::vector<int> channels_last() const {
    std::vector<int> order = count_to(input_.rank());
    std::ranges::stable_partition(order, [&](int axis) {
      const auto is_channel = [&](int inner) {
        return product_.left[axis].depends_on(value_.rank() + inner);
      };
      return contains(map_to_vector(windows_, &Window::source_axis), axis) ||
             std::ranges::none_of(count_to(product_.extents.size()), is_channel);
    });
    return order;
  }

  /// Shaped as the input, channels last, with tiles for positions, and then an axis of factors.
  Value transform_input(const std::vector<int>& order) const {
    Shape tiled = input_.shape();
    for (const Window& window : windows_)
      tiled[window.source_axis] = window.tile_count(value_.size(window.output));
    const Shape shape = map_to_vector(order, [&](int axis) { return tiled[axis]; });
    std::vector<Expr> tile(order.size());
    for (const int i : count_to(order.size())) tile[order[i]] = Expr::index(i, shape[i]);

    const Shape spans = per_window([](const Window& window) {
      return window.groups * window.method.taps() + window.method.outputs() - 1;
    });
    std::vector<Value> grid = map_to_vector(count_to(product(spans).constant_term()), [&](int offset) {
      const std::vector<Expr> within = position_of(offset, spans);
      std::vector<Expr> index = tile;
      Expr valid = 1;
      for (const int i : count_to(windows_.size())) {
        const Window& window = windows_[i];
        Expr& position = index[window.source_axis];
        position =
            (floor_div(position, window.dilation) * window.method.outputs() + within[i]) * window.dilation +
            floor_mod(position, window.dilation);
        valid = valid && position < input_.size(window.source_axis);
      }
      return view_of_origin(input_, shape, index, valid, users_);
    });
    for (auto i = std::ssize(windows_) - 1; i >= 0; --i) {
      const Window& window = windows_[i];
      grid = along_last_axis(grid, spans[i].constant_term(), [&](const std::vector<Value>& run) {
        std::vector<Value> factors(window.factor_count());
        for (const int group : count_to(window.groups)) {
          const auto first = run.begin() + std::ptrdiff_t{group} * window.method.taps();
          const std::vector<Value> of_group =
              window.method.transform_inputs({first, first + window.method.products()});
          for (const int p : count_to(of_group.size())) factors[p * window.groups + group] = of_group[p];
        }
        return factors;
      });
    }
    return stack(grid);
  }

  /// An axis of factors, and then `axes` of the weights.
  Value transform_weights(const std::vector<int>& axes) const {
    const Shape factors = per_window([](const Window& window) { return window.factor_count(); });
    const Shape taps = per_window([](const Window& window) { return window.taps; });
    const std::int64_t tap_count = product(taps).constant_term();
    const Tensor matrix = Tensor::allocate(DType::F32, {product(factors).constant_term(), tap_count});
    for (const int offset : count_to(matrix.element_count())) {
      double weight = 1;
      for (const int i : count_to(windows_.size())) {
        const Window& window = windows_[i];
        const auto factor = static_cast<int>(position_of(offset / tap_count, factors)[i].constant_term());
        const auto tap = static_cast<int>(position_of(offset % tap_count, taps)[i].constant_term());
        const bool is_in_group = tap / window.method.taps() == factor % window.groups;
        weight *=
            is_in_group ? window.method.filter_weight(factor / window.groups, tap % window.method.taps()) : 0;
      }
      matrix.elements<float>()[offset] = static_cast<float>(weight);
    }

    Shape shape{product(factors)};
    std::vector<Expr> index(weights_.rank());
    for (const int axis : axes) {
      index[axis] = Expr::index(static_cast<int>(shape.size()), weights_.size(axis));
      shape.push_back(weights_.size(axis));
    }
    std::vector<Expr> tap;
    for (const Window& window : windows_) {
      index[window.weight_axis] =
          tap.emplace_back(Expr::index(static_cast<int>(shape.size() + tap.size()), window.taps));
    }
    const Factor left{value_.builder().constant(matrix),
                      {Expr::index(0, shape[0]), offset_of(tap, dense_strides(taps))}};
    return contract(left, {weights_, index}, shape, taps, DType::F32);
  }

  /// An axis of products, and then the result's axes with tiles for positions.
  Value multiply() const {
    Shape shape = value_.shape();
    Shape extents = product_.extents;
    for (const Window& window : windows_) {
      shape[window.output] = window.tile_count(shape[window.output]);
      extents[window.tap - value_.rank()] = window.groups;
    }
    shape.insert(shape.begin(),
                 product(per_window([](const Window& window) { return window.method.products(); })));
    Shape all = shape;
    append(all, extents);
    const std::vector<Expr> indices = indices_of(all);
    Substitution moved = Substitution::of_indices({indices.begin() + 1, indices.end()});
    // Only a filter with one window has more than one group.
    const Expr factor = indices[0] * windows_[0].groups + indices[windows_[0].tap + 1];

    std::vector<Expr> left = moved(product_.left);
    for (const Window& window : windows_) left[window.source_axis] = indices[window.output + 1];
    const std::vector<int> order = channels_last();
    Factor inputs{transform_input(order), map_to_vector(order, [&](int axis) { return left[axis]; })};
    inputs.index.push_back(factor);

    // Reversed, the output channels come last, so the weights are packed without a second transposition.
    std::vector<int> axes = count_to(weights_.rank());
    for (const Window& window : windows_) std::erase(axes, window.weight_axis);
    std::ranges::reverse(axes);
    Factor weights{transform_weights(axes), {factor}};
    for (const int axis : axes) weights.index.push_back(moved(product_.right[axis]));
    return contract(inputs, weights, shape, extents, DType::F32);
  }

  Value untile(Value products) const {
    std::vector<Value> grid = map_to_vector(count_to(products.size(0).constant_term()),
                                            [&](int p) { return take(products, 0, p); });
    for (auto i = std::ssize(windows_) - 1; i >= 0; --i) {
      const ToomCook& method = windows_[i].method;
      grid = along_last_axis(grid, method.products(),
                             [&](const std::vector<Value>& run) { return method.transform_products(run); });
    }
    const Value sum = std::accumulate(grid.begin() + 1, grid.end(), grid.front());
    grid[0] = value_.builder().add(Check{.redoes = true}, {equal(sum * 0, 0), grid[0], grid[0]}, DType::F32,
                                   sum.shape());

    std::vector<Expr> index = indices_of(value_.shape());
    Expr within;
    for (const Window& window : windows_) {
      Expr& position = index[window.output];
      const Expr step = floor_div(position, window.dilation);
      within = within * window.method.outputs() + floor_mod(step, window.method.outputs());
      position =
          floor_div(step, window.method.outputs()) * window.dilation + floor_mod(position, window.dilation);
    }
    index.push_back(within);
    return view(stack(grid), value_.shape(), index);
  }

  Value value_;
  const std::vector<int>& users_;
  const Contract& product_;
  Value input_;
  Value weights_;
  std::vector<Window> windows_;
};

}  // namespace

Program use_fast_convolutions(const Program& program, Assumptions& assumptions) {
  const std::vector<bool> has_weights = find_products_with_weights(program);
  return rewrite_knowing_users(program, assumptions,
                               [&](Value value, NodeId original, const std::vector<int>& users) {
                                 if (!has_weights[original] || !is_float32_product(value)) return value;
                                 Convolution convolution(value, users);
                                 return convolution.is_worth_it() ? convolution.rewrite() : value;
                               });
}

}  // namespace rabbet::passes
