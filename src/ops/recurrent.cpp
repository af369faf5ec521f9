// Recurrent layers: one product for the inputs of all steps, then a sequential loop for each direction.

#include <cctype>

#include "ops/activations.hpp"
#include "ops/arithmetic.hpp"
#include "ops/family.hpp"
#include "ops/products.hpp"
#include "ops/quantization.hpp"

namespace rabbet::ops {
namespace {

using Function = std::function<Value(Value)>;
using Names = std::vector<std::string>;

/// The values of activation_alpha or activation_beta, which the activations that need one use up in order.
class Parameters {
 public:
  Parameters(Operation& op, std::string_view name)
      : values_(op.find<std::vector<float>>(name).value_or(std::vector<float>())) {}
  double next(float fallback) { return used_ < values_.size() ? values_[used_++] : fallback; }

 private:
  std::vector<float> values_;
  std::size_t used_ = 0;
};

Function activation_named(std::string name, Parameters& alphas, Parameters& betas) {
  for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  if (name == "sigmoid") return sigmoid;
  if (name == "tanh") return tanh;
  if (name == "relu") return [](Value x) { return maximum(x, 0); };
  if (name == "softsign") return softsign;
  if (name == "softplus") return softplus;
  if (name == "elu") return [a = alphas.next(1)](Value x) { return elu(x, a); };
  if (name == "leakyrelu") return [a = alphas.next(0.01F)](Value x) { return leaky_relu(x, a); };
  if (name == "thresholdedrelu") return [a = alphas.next(1)](Value x) { return thresholded_relu(x, a); };
  if (name == "affine") return [a = alphas.next(1), b = betas.next(0)](Value x) { return x * a + b; };
  if (name == "scaledtanh")
    return [a = alphas.next(1), b = betas.next(1)](Value x) { return tanh(x * b) * a; };
  if (name == "hardsigmoid")
    return [a = alphas.next(0.2F), b = betas.next(0.5F)](Value x) { return hard_sigmoid(x, a, b); };
  invalid_model("'{}' is not an activation", name);
}

/// One direction of a layer, as its cell sees it.
struct Direction {
  /// The part of a gate, or of several in a row, in a tensor whose last axis has all the gates.
  Value gate(Value gates, int first, int count = 1) const {
    return slice(gates, gates.rank() - 1, first * hidden, count * hidden);
  }
  Value activate(int which, Value x) const {
    return activations[which](limit ? clip(x, -*limit, *limit) : x);
  }

  int index;
  Expr hidden;
  std::span<const Function> activations;
  std::optional<double> limit;
  Value recurrent_bias;
};

/// The states after a step, from the direction, the projected input with its bias, and the states before.
using Cell = std::function<Values(const Direction&, Value, std::span<const Value>)>;
/// The input of all steps, projected for one direction.
using Projection = std::function<Value(Value, int)>;

/// What the layers share. Tensors here have the step or the direction first, and then the batch.
class Layer {
 public:
  Layer(Operation& op, int gates, const Names& default_activations, int hidden_axis_of_r = 2)
      : op_(op),
        gates_(gates),
        batch_first_(op.flag("layout")),
        order_(op.choice("direction", {"forward", "reverse", "bidirectional"})),
        directions_(order_ == "bidirectional" ? 2 : 1),
        x_(widened(in_layout(with_rank(op.float_input(0), 3, "X")))),
        hidden_(with_rank(op.input(2), 3, "R").size(hidden_axis_of_r)) {
    if (const auto stated = op.find<std::int64_t>("hidden_size")) {
      op.require(eq(hidden_, *stated), "'hidden_size' is {}, but R has the shape {}", *stated,
                 op.input(2).shape());
      hidden_ = *stated;
    }
    read_activations(default_activations);
  }

  int directions() const { return directions_; }
  const Expr& hidden() const { return hidden_; }

  /// An input with these sizes for each direction, or zeros if it is left out.
  Value parameter(Value given, const Shape& sizes, std::string_view name) const {
    const Shape shape = joined({directions_}, sizes);
    return given ? widened(with_shape(given, shape, name)) : op_.builder().literal(0, x_.dtype(), shape);
  }
  Value recurrent_weights() const {
    return transposed(parameter(op_.input(2), {gates_ * hidden_, hidden_}, "R"));
  }

  /// The hidden state at every step, and then the last value of each state.
  Values run(int state_count, const Cell& cell) const {
    const Value weights = transposed(parameter(op_.input(1), {gates_ * hidden_, x_.size(2)}, "W"));
    return run(state_count, cell,
               [&](Value x, int direction) { return matmul(x, take(weights, 0, direction)); });
  }

  Values run(int state_count, const Cell& cell, const Projection& project) const {
    std::vector<Values> parts(1 + state_count);
    for (const int direction : count_to(directions_)) {
      const Values results = run_direction(direction, state_count, cell, project);
      for (const int i : count_to(parts.size()))
        parts[i].push_back(unsqueeze(results[i], Axes{i == 0 ? 1 : 0}));
    }
    const Value all = ir::concat(parts[0], 1);
    Values outputs{batch_first_ ? transpose(all, Axes{2, 0, 1, 3}) : all};
    for (const Values& last : std::span(parts).subspan(1)) outputs.push_back(in_layout(ir::concat(last, 0)));
    return map_to_vector(outputs, [&](Value output) { return cast(output, op_.input(0).dtype()); });
  }

 private:
  Value in_layout(Value x) const {
    return batch_first_ && x ? transpose(with_rank(x, 3, "a state"), Axes{1, 0, 2}) : x;
  }

  void read_activations(const Names& defaults) {
    Names names = op_.find<Names>("activations").value_or(Names());
    if (names.empty()) {
      for (int i = 0; i < directions_; ++i) append(names, defaults);
    }
    per_direction_ = defaults.size();
    op_.require(names.size() >= per_direction_ * directions_, "expected {} activations, not {}",
                per_direction_ * directions_, names.size());
    Parameters alphas(op_, "activation_alpha");
    Parameters betas(op_, "activation_beta");
    for (const std::string& name : names) activations_.push_back(activation_named(name, alphas, betas));
  }

  /// Whether each sequence reaches each step, if they have lengths.
  Value within_lengths() const {
    const Value lengths = op_.optional_input(4);
    if (!lengths) return {};
    const Value steps = iota(op_.builder(), {x_.size(0), x_.size(1), 1}, 0);
    return steps < along_axis(checked_lengths(lengths, x_.size(0)), steps, 1, "sequence_lens");
  }

  Values run_direction(int index, int state_count, const Cell& cell, const Projection& project) const {
    const Expr& steps = x_.size(0);
    const bool reverse = order_ == "reverse" || index == 1;
    const Value biases = take(parameter(op_.optional_input(3), {2 * gates_ * hidden_}, "B"), 0, index);
    const Direction direction{index, hidden_, std::span(activations_).subspan(index * per_direction_),
                              op_.find<float>("clip"), slice(biases, 0, gates_ * hidden_, gates_ * hidden_)};
    const Value projected = project(x_, index) + slice(biases, 0, 0, gates_ * hidden_);
    const Value active = within_lengths();
    const Values initial = map_to_vector(count_to(state_count), [&](int i) {
      return take(parameter(in_layout(op_.optional_input(5 + i)), {x_.size(1), hidden_}, "an initial state"),
                  0, index);
    });

    const Values histories = ir::recur(steps, initial, [&](const Expr& step, std::span<const Value> states) {
      const Expr time = reverse ? steps - 1 - step : step;
      Values next = cell(direction, take(projected, 0, time), states);
      // Past the end of its sequence, a state waits.
      for (int i = 0; active && i < state_count; ++i)
        next[i] = where(take(active, 0, time), next[i], states[i]);
      return next;
    });
    const Value all = slice(histories[0], 0, reverse ? steps : 1, steps, reverse ? -1 : 1);
    Values results{active ? where(active, all, 0) : all};
    for (const Value history : histories) results.push_back(take(history, 0, steps));
    return results;
  }

  Operation& op_;
  int gates_;
  bool batch_first_;
  std::string_view order_;
  int directions_;
  Value x_;
  Expr hidden_;
  std::vector<Function> activations_;
  std::size_t per_direction_ = 0;
};

Values lower_rnn(Operation& op) {
  const Layer layer(op, 1, {"Tanh"});
  const Value weights = layer.recurrent_weights();
  return layer.run(1, [&](const Direction& d, Value x, std::span<const Value> states) {
    return Values{d.activate(0, matmul(states[0], take(weights, 0, d.index)) + d.recurrent_bias + x)};
  });
}

Values lower_gru(Operation& op) {
  const Layer layer(op, 3, {"Sigmoid", "Tanh"});
  const Value weights = layer.recurrent_weights();
  const bool reset_last = op.flag("linear_before_reset");
  return layer.run(1, [&](const Direction& d, Value x, std::span<const Value> states) {
    const Value h = states[0];
    const auto recurrent = [&](Value source, int first, int count) {
      return matmul(source, d.gate(take(weights, 0, d.index), first, count)) +
             d.gate(d.recurrent_bias, first, count);
    };
    const Value from_h = recurrent(h, 0, reset_last ? 3 : 2);
    const Value update = d.activate(0, d.gate(x, 0) + d.gate(from_h, 0));
    const Value reset = d.activate(0, d.gate(x, 1) + d.gate(from_h, 1));
    const Value kept = reset_last ? reset * d.gate(from_h, 2) : recurrent(reset * h, 2, 1);
    return Values{(1 - update) * d.activate(1, d.gate(x, 2) + kept) + update * h};
  });
}

/// The gates come in the order input, output, forget, cell.
Cell lstm_cell(Operation& op, const Layer& layer, const Projection& recurrent) {
  const Value given = op.optional_input(7);
  const Value peepholes = given ? layer.parameter(given, {3 * layer.hidden()}, "P") : given;
  const bool coupled = op.flag("input_forget");
  return [=](const Direction& d, Value x, std::span<const Value> states) {
    const Value gates = recurrent(states[0], d.index) + d.recurrent_bias + x;
    const auto opening = [&](int gate, Value cell) {
      const Value sum = d.gate(gates, gate);
      return d.activate(0, peepholes ? sum + d.gate(take(peepholes, 0, d.index), gate) * cell : sum);
    };
    const Value input = opening(0, states[1]);
    const Value forget = coupled ? 1 - input : opening(2, states[1]);
    const Value cell = forget * states[1] + input * d.activate(1, d.gate(gates, 3));
    return Values{opening(1, cell) * d.activations[2](cell), cell};
  };
}

Values lower_lstm(Operation& op) {
  const Layer layer(op, 4, {"Sigmoid", "Tanh", "Tanh"});
  const Value weights = layer.recurrent_weights();
  return layer.run(2, lstm_cell(op, layer, [&](Value h, int direction) {
                     return matmul(h, take(weights, 0, direction));
                   }));
}

Values lower_dynamic_quantize_lstm(Operation& op) {
  const Layer layer(op, 4, {"Sigmoid", "Tanh", "Tanh"}, /*hidden_axis_of_r=*/1);
  const auto projection = [&](int codes, int scale) {
    return [&, codes, scale](Value x, int direction) {
      const auto own = [&](int position) {
        const Value all = with_rank_at_least(op.input(position), 1, "a scale or a zero point");
        op.require(eq(all.size(0), layer.directions()), "expected {} directions, not {}", layer.directions(),
                   all.size(0));
        return take(all, 0, direction);
      };
      const Value weights =
          with_shape(own(codes), {x.size(-1), 4 * layer.hidden()}, "the weights of a direction");
      return matmul(quantize_dynamically(x), {weights, own(scale), own(scale + 1)});
    };
  };
  return layer.run(2, lstm_cell(op, layer, projection(2, 10)), projection(1, 8));
}

constexpr auto operators = std::to_array<Operator>({
    {"GRU", 7, lower_gru},
    {"LSTM", 7, lower_lstm},
    {"RNN", 7, lower_rnn},
    {"DynamicQuantizeLSTM", 1, lower_dynamic_quantize_lstm, microsoft},
});

}  // namespace

Family recurrent_operators() { return operators; }

}  // namespace rabbet::ops
