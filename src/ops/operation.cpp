#include "ops/operation.hpp"

#include "base/algorithm.hpp"
#include "base/dtype.hpp"
#include "ir/evaluate.hpp"

namespace rabbet::ops {

Value Operation::input_of_any_kind(std::size_t position) {
  asked_inputs_.insert(position);
  return position < inputs_.size() ? inputs_[position] : Value();
}

Value Operation::optional_input(std::size_t position) {
  const Value value = input_of_any_kind(position);
  if (value && !is_tensor(value.dtype()))
    invalid_input("expected a tensor as input {}, not {}", position, name_of(value.dtype()));
  return value;
}

Value Operation::input(std::size_t position) {
  const Value value = optional_input(position);
  if (!value) invalid_model("input {} is missing", position);
  return value;
}

Value Operation::float_input(std::size_t position) {
  const Value value = input(position);
  if (!is_float(value.dtype()))
    invalid_input("expected floats as input {}, not {}", position, name_of(value.dtype()));
  return value;
}

Values Operation::inputs() {
  return map_to_vector(count_to(std::max<std::size_t>(inputs_.size(), 1)), [&](int i) { return input(i); });
}

bool Operation::wants_output(std::size_t position) const {
  return position < node_.outputs.size() && node_.outputs[position] != graph::absent;
}

const graph::Attribute* Operation::find_attribute(std::string_view name, std::size_t alternative) {
  static constexpr std::array<std::string_view, std::variant_size_v<graph::Attribute>> kinds{
      "an integer", "a float", "a string", "a tensor", "a graph", "integers", "floats", "strings"};
  asked_attributes_.emplace(name);
  const auto found = node_.attributes.find(name);
  if (found == node_.attributes.end()) return nullptr;
  if (found->second.index() != alternative) {
    invalid_model("expected {} in the attribute '{}', not {}", kinds[alternative], name,
                  kinds[found->second.index()]);
  }
  if (const auto* tensor = std::get_if<Tensor>(&found->second);
      tensor != nullptr && (tensor->dtype == DType::String || !is_tensor(tensor->dtype)))
    unsupported("{} elements in the attribute '{}'", name_of(tensor->dtype), name);
  return &found->second;
}

std::int64_t Operation::integer(std::string_view name, std::int64_t fallback) {
  return find<std::int64_t>(name).value_or(fallback);
}

std::int64_t Operation::positive(std::string_view name, std::optional<std::int64_t> fallback) {
  const std::int64_t value = fallback ? integer(name, *fallback) : attribute<std::int64_t>(name);
  if (value < 1 || value > max_size) invalid_model("expected a positive '{}', not {}", name, value);
  return value;
}

double Operation::real(std::string_view name, float fallback) { return find<float>(name).value_or(fallback); }

bool Operation::flag(std::string_view name, bool fallback) { return integer(name, fallback ? 1 : 0) != 0; }

std::string_view Operation::choice(std::string_view name, std::initializer_list<std::string_view> options) {
  const auto given = find<std::string>(name);
  const auto* found = given ? std::ranges::find(options, *given) : options.begin();
  if (found == options.end()) {
    invalid_model("expected one of {} as '{}', not '{}'", join(options, ", ", std::identity()), name, *given);
  }
  return *found;
}

std::optional<DType> Operation::dtype(std::string_view name) {
  const std::int64_t number = integer(name, 0);
  const auto known = dtype_from_onnx(number);
  if (!known && number != 0) unsupported("the element type {} in the attribute '{}'", number, name);
  return known;
}

std::optional<std::vector<Expr>> Operation::list(std::string_view name) {
  const auto numbers = find<Ints>(name);
  return numbers ? std::optional(std::vector<Expr>(numbers->begin(), numbers->end())) : std::nullopt;
}

std::optional<std::vector<Expr>> Operation::list(std::string_view name, std::int64_t since,
                                                 std::size_t position, std::int64_t most) {
  if (opset() < since) return list(name);
  const Value value = optional_input(position);
  return value ? std::optional(integers(value, most)) : std::nullopt;
}

void Operation::reject_the_rest() const {
  for (const auto& [name, value] : node_.attributes) {
    if (!asked_attributes_.contains(name)) unsupported("the attribute '{}'", name);
  }
  for (const int position : count_to(inputs_.size())) {
    if (inputs_[position] && !asked_inputs_.contains(position)) unsupported("input {}", position);
  }
}

void Operation::end_slice(int read, Values values) {
  carried_[read] = std::move(values);
  throw NeedsRun{std::move(carried_)};
}

template <class Reader>
auto Operation::read(Value value, std::int64_t most, Reader reader) {
  if (const std::int64_t count = assumptions().hint(product(value.shape())); count > most)
    invalid_input("expected a list of at most {} numbers, not {}", most, count);
  const int number = reads_++;
  const auto carried = carried_.find(number);
  auto elements = reader(carried == carried_.end() ? value : carried->second.front());
  if (elements) return *std::move(elements);
  ensure(carried == carried_.end(), "a computed value cannot be read");
  end_slice(number, {value});
}

std::vector<Expr> Operation::integers(Value value, std::int64_t most) {
  return read(value, most, ir::integers_of);
}
std::vector<double> Operation::floats(Value value, std::int64_t most) {
  return read(value, most, ir::floats_of);
}

Expr Operation::scalar(Value value) {
  require(eq(product(value.shape()), 1), "expected one number, not a tensor of shape {}", value.shape());
  return integers(value).front();
}

Shape Operation::sizes(Value value, std::int64_t most) {
  Shape shape = integers(value, most);
  for (const Expr& size : shape) require(size >= 0 && size <= max_size, "{} is not a possible shape", shape);
  return shape;
}

Values Operation::after_run(const Values& values) {
  const int number = reads_++;
  if (!carried_.contains(number)) end_slice(number, values);
  return carried_[number];
}

}  // namespace rabbet::ops
