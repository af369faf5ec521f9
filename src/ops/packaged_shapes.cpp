#include "ops/packaged_shapes.hpp"

#include "base/algorithm.hpp"
#include "base/dtype.hpp"
#include "ops/limits.hpp"
#include "packages/host.hpp"
#include "packages/signature.hpp"
#include "packages/views.hpp"

namespace rabbet::ops {
namespace {

constexpr std::size_t max_counters = 64;

template <class... Args>
[[noreturn]] void misused(fmt::format_string<Args...> format, Args&&... args) {
  fail(ErrorKind::Internal, "its shape function {}", fmt::format(format, std::forward<Args>(args)...));
}

class ShapeHost : public packages::Host {
 public:
  ShapeHost(const std::string& package, Assumptions& assumptions, std::size_t output_count)
      : Host(package), outputs(output_count), assumptions_(assumptions) {}

  const RabbetSize* lend(std::span<const Expr> sizes) {
    return lent_.emplace_back(map_to_vector(sizes, [&](const Expr& size) { return wrap(size); })).data();
  }

  RabbetSize apply(std::int32_t operation, RabbetSize a, RabbetSize b) {
    return wrap(combine(operation, unwrap(a), unwrap(b)));
  }
  std::int32_t expect(RabbetSize condition) {
    const Expr value = unwrap(condition);
    return assumptions_.expect(is_condition(value) ? value : ne(value, 0)) ? 1 : 0;
  }
  std::int64_t pin(RabbetSize size) { return assumptions_.pin(unwrap(size)); }

  RabbetStatus set_output(std::size_t position, RabbetDType dtype, std::size_t rank,
                          const RabbetSize* sizes) {
    require_possible_rank(rank);
    if (!dtype_from_onnx(dtype)) misused("gives the unknown element type {}", dtype);
    const Shape shape = map_to_vector(std::span(sizes, rank), [&](RabbetSize size) { return unwrap(size); });
    for (const Expr& size : shape)
      assumptions_.require(size >= 0 && size <= max_size, "{} is not a possible shape", shape);
    output(position) = {{dtype_from_onnx(dtype), shape}};
    return RABBET_OK;
  }

  RabbetStatus count_axis(std::size_t position, std::size_t axis, std::size_t counter) {
    if (axis >= output(position).form.shape.size())
      misused("counts axis {}, which output {} lacks", axis, position);
    if (counter >= max_counters) misused("uses counter {}; the limit is {}", counter, max_counters);
    output(position).counters[static_cast<int>(axis)] = static_cast<int>(counter);
    return RABBET_OK;
  }

  std::vector<PackagedOutput> outputs;

 private:
  PackagedOutput& output(std::size_t position) {
    if (position >= outputs.size()) misused("sets output {} of {}", position, outputs.size());
    return outputs[position];
  }

  RabbetSize wrap(const Expr& size) {
    if (const auto constant = size.constant()) return {*constant, 0};
    sizes_.push_back(size);
    return {assumptions_.hint(size), sizes_.size()};
  }

  Expr unwrap(RabbetSize size) const {
    if (size.id > sizes_.size()) misused("uses a size that is not of this call");
    return size.id == 0 ? Expr(size.hint) : sizes_[size.id - 1];
  }

  Expr combine(std::int32_t operation, const Expr& a, const Expr& b) const {
    if (operation == RABBET_DIVIDE || operation == RABBET_MODULO)
      assumptions_.require(b > 0, "cannot divide a size by {}", b);
    switch (operation) {
      case RABBET_ADD: return a + b;
      case RABBET_SUBTRACT: return a - b;
      case RABBET_MULTIPLY: return a * b;
      case RABBET_DIVIDE: return floor_div(a, b);
      case RABBET_MODULO: return floor_mod(a, b);
      case RABBET_MIN: return min(a, b);
      case RABBET_MAX: return max(a, b);
      case RABBET_EQUAL: return eq(a, b);
      case RABBET_LESS: return a < b;
      case RABBET_LESS_EQUAL: return a <= b;
      default: misused("applies the unknown operation {}", operation);
    }
  }

  Assumptions& assumptions_;
  std::vector<Expr> sizes_;
  std::vector<std::vector<RabbetSize>> lent_;
};

/// A method of the host as a C function, which returns `Failed` in place of throwing.
template <auto Method, auto Failed, class... Args>
std::remove_const_t<decltype(Failed)> service(RabbetShapeContext* context, Args... args) {
  auto& host = packages::host_of<ShapeHost>(context);
  auto result = Failed;
  host.serve([&] { result = (host.*Method)(args...); });
  return result;
}

}  // namespace

std::vector<PackagedOutput> run_shape_function(const Operation& operation,
                                               const packages::Implementation& implementation,
                                               std::span<const ir::CallArgument> inputs,
                                               std::size_t output_count) {
  ShapeHost host(implementation.package, operation.assumptions(), output_count);
  packages::PointerList<RabbetSymbolicInput> symbolic;
  for (const int position : count_to(inputs.size())) {
    const auto& [dtype, shape, values] = inputs[position];
    if (!dtype) continue;
    const auto [index, instance] = packages::place_of(implementation.inputs(), position);
    const auto integers = is_float(*dtype) ? std::span<const Expr>() : values;
    symbolic.add({sizeof(RabbetSymbolicInput), index, instance, static_cast<RabbetDType>(*dtype),
                  shape.size(), host.lend(shape), integers.size(), host.lend(integers)});
  }
  const Attributes attributes = packages::attributes_of(operation.node());
  const packages::NodeView node(operation.node().name, implementation.table.name, operation.opset(),
                                attributes);
  RabbetShapeContext context{.struct_size = sizeof context,
                             .host = &host,
                             .node = node.get(),
                             .input_count = symbolic.size(),
                             .inputs = symbolic.data(),
                             .output_count = output_count,
                             .apply = service<&ShapeHost::apply, RabbetSize{}>,
                             .expect = service<&ShapeHost::expect, std::int32_t{}>,
                             .pin = service<&ShapeHost::pin, std::int64_t{}>,
                             .set_output = service<&ShapeHost::set_output, RabbetStatus{RABBET_FAILED}>,
                             .count_axis = service<&ShapeHost::count_axis, RabbetStatus{RABBET_FAILED}>};
  host.call(implementation.table.shape, context);
  return std::move(host.outputs);
}

}  // namespace rabbet::ops
