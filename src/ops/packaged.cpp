#include "ops/packaged.hpp"

#include <bit>

#include "base/algorithm.hpp"
#include "base/dtype.hpp"
#include "ir/compute.hpp"
#include "ir/views.hpp"
#include "ops/collectives.hpp"
#include "ops/packaged_shapes.hpp"
#include "packages/collective.hpp"
#include "packages/executors.hpp"
#include "packages/signature.hpp"

namespace rabbet::ops {
namespace {

using packages::Implementation;

std::vector<Expr> needed_values(Operation& operation, Value input) {
  if (!is_float(input.dtype())) return operation.integers(input, Operation::long_list);
  if (arithmetic_dtype(input.dtype()) != input.dtype())
    unsupported("needed values of {}", name_of(input.dtype()));
  return map_to_vector(operation.floats(input, Operation::long_list),
                       [](double value) { return Expr(std::bit_cast<std::int64_t>(value)); });
}

/// Fills in the call's inputs, and returns those that are there.
Values gather_inputs(Operation& operation, const graph::Node& node, const Implementation& implementation,
                     ir::Call& call) {
  Values inputs;
  for (const int position : count_to(node.inputs.size())) {
    ir::CallArgument& argument = call.inputs.emplace_back();
    const Value input = operation.optional_input(position);
    if (!input) continue;
    const RabbetPort& port =
        implementation.inputs()[packages::place_of(implementation.inputs(), position).index];
    argument = {input.dtype(), input.shape()};
    if ((port.flags & RABBET_NEEDED) != 0) argument.values = needed_values(operation, input);
    inputs.push_back(input);
  }
  return inputs;
}

/// Ends the slice, and cuts each result from its bound to what the kernel filled. The counters come last.
Values cut_to_counts(Operation& operation, const std::string& package, const Values& bounded,
                     std::span<const PackagedOutput> outputs) {
  Values results = operation.after_run(bounded);
  for (const int i : count_to(outputs.size())) {
    for (const auto& [axis, counter] : outputs[i].counters) {
      const Expr count = operation.scalar(ir::take(results.back(), 0, counter));
      const Expr bound = results[i].size(axis);
      operation.require(count >= 0 && count <= bound,
                        "package '{}': its kernel counts {} where the bound is {}", package, count, bound);
      results[i] = ir::slice(results[i], axis, 0, count);
    }
  }
  return results;
}

/// With a token, the call is an executor's, and the next token follows the node's outputs.
Values lower_call(Operation& operation, const graph::Node& node, const Implementation& implementation,
                  Value token) {
  packages::check_node(implementation, node);
  ir::Call call{.node = node.id};
  Values inputs = gather_inputs(operation, node, implementation, call);
  const std::size_t positions = std::max(node.outputs.size(), implementation.outputs().size());
  std::vector<PackagedOutput> all = run_shape_function(operation, implementation, call.inputs, positions);
  std::vector<std::size_t> written = packages::written_outputs(implementation, node);
  if (token) {
    inputs.push_back(token);
    call.inputs.push_back({token.dtype(), token.shape()});
    all.push_back({{packages::token_dtype}});
    written.insert(written.begin(), positions);
  }

  int counters = 0;
  for (const std::size_t position : written) {
    if (!all[position].form.dtype)
      fail(ErrorKind::Internal, "package '{}': its shape function does not set output {}",
           implementation.package, position);
    call.outputs.push_back(all[position].form);
  }
  for (const PackagedOutput& output : all) {
    for (const auto& [axis, counter] : output.counters) counters = std::max(counters, counter + 1);
  }
  if (counters > 0) call.outputs.push_back({DType::I64, {counters}});

  Values results = ir::call(operation.builder(), call, inputs);
  if (counters > 0) {
    results = cut_to_counts(operation, implementation.package, results,
                            map_to_vector(written, [&](std::size_t position) { return all[position]; }));
  }
  Values outputs(node.outputs.size());
  for (const int i : count_to(written.size())) {
    if (written[i] < outputs.size() && operation.wants_output(written[i])) outputs[written[i]] = results[i];
  }
  if (token) outputs.push_back(results.front());
  return outputs;
}

}  // namespace

Values lower_packaged(Operation& operation, const packages::Resolver& resolver) {
  const graph::Node& node = operation.node();
  const packages::Executor* executor = resolver.executor_of(node);
  if (executor == nullptr) return lower_call(operation, node, resolver.find(node)->main, {});
  const std::string name = packages::operator_name(node);
  if (packages::is_collective(name))
    return lower_collective(operation, executor->table.rank, executor->table.rank_count);
  return lower_call(operation, packages::without_token(node), executor->declaration_of(name),
                    operation.input(node.inputs.size() - 1));
}

}  // namespace rabbet::ops
