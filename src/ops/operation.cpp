#include "ops/operation.hpp"

#include "ir/evaluate.hpp"

namespace rabbet::ops {

Value Operation::input(std::size_t position) const {
  if (position >= inputs_.size() || !inputs_[position]) invalid_model("input {} is missing", position);
  return inputs_[position];
}

void Operation::end_slice(int read, Values values) {
  carried_[read] = std::move(values);
  throw NeedsRun{std::move(carried_)};
}

template <class Reader>
auto Operation::read(Value value, Reader reader) {
  const int number = reads_++;
  const auto carried = carried_.find(number);
  auto elements = reader(carried == carried_.end() ? value : carried->second.front());
  if (elements) return *std::move(elements);
  ensure(carried == carried_.end(), "a computed value cannot be read");
  end_slice(number, {value});
}

std::vector<Expr> Operation::integers(Value value) { return read(value, ir::integers_of); }
std::vector<double> Operation::floats(Value value) { return read(value, ir::floats_of); }

Values Operation::after_run(const Values& values) {
  const int number = reads_++;
  if (!carried_.contains(number)) end_slice(number, values);
  return carried_[number];
}

}  // namespace rabbet::ops
