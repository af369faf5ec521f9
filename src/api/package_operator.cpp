#include "api/package_operator.hpp"

#include "base/algorithm.hpp"
#include "base/dtype.hpp"
#include "jit/single_operator.hpp"
#include "ops/packaged_shapes.hpp"
#include "packages/catalog.hpp"
#include "packages/registry.hpp"
#include "packages/signature.hpp"

namespace rabbet {
namespace {

using packages::Implementation;

Implementation implementation_of(std::string_view name) {
  const packages::Registry registry;
  const packages::Served* served = registry.find(name);
  if (served == nullptr) unsupported("the operator '{}', which no package has", name);
  return served->main;
}

Declaration::Port describe(const RabbetPort& port) {
  return {port.name, (port.flags & RABBET_OPTIONAL) != 0, (port.flags & RABBET_REPEATED) != 0};
}

/// The inputs with a symbol for each size. Elements that the shape function needs are not known: they are 1.
std::vector<ir::CallArgument> symbolic_inputs(const Implementation& implementation, Assumptions& assumptions,
                                              std::span<const std::optional<Tensor>> inputs) {
  int given = 0;
  return map_to_vector(count_to(inputs.size()), [&](int position) -> ir::CallArgument {
    const auto& input = inputs[position];
    if (!input) return {};
    const int index = given++;
    const RabbetPort& port =
        implementation.inputs()[packages::place_of(implementation.inputs(), position).index];
    const bool is_read = (port.flags & RABBET_NEEDED) != 0 && !is_float(input->dtype);
    return {
        input->dtype,
        map_to_vector(count_to(input->shape.size()), [&](int axis) { return assumptions.size(index, axis); }),
        std::vector<Expr>(is_read ? input->element_count() : 0, 1)};
  });
}

}  // namespace

std::vector<std::string> packaged_operators() {
  const packages::Catalog catalog(packages::Installation::Rabbet, packages::Catalog::Purpose::Loading);
  std::vector<std::string> names;
  for (const packages::Package& package : catalog.path().packages) {
    if (!package.library || !catalog.file(*package.library).manifest) continue;
    for (const auto& [name, entry] : catalog.file(*package.library).manifest->operators) {
      if (entry.has_all_phases && entry.executor.empty()) intern(names, name);
    }
  }
  return names;
}

Declaration declaration_of(std::string_view name) {
  const Implementation implementation = implementation_of(name);
  return {map_to_vector(implementation.inputs(), describe),
          map_to_vector(implementation.outputs(), describe),
          {implementation.attributes().begin(), implementation.attributes().end()}};
}

ShapeRule shape_rule_of(std::string_view name, const Attributes& attributes,
                        std::span<const std::optional<Tensor>> inputs, int outputs) {
  const Implementation implementation = implementation_of(name);
  const graph::Model model =
      jit::model_of(jit::node_for(name, attributes, outputs),
                    map_to_vector(inputs, [](const auto& input) { return input.has_value(); }), outputs);
  const graph::Node& node = model.main.nodes.front();
  packages::check_node(implementation, node);

  std::vector<Tensor> given;
  for (const auto& input : inputs) {
    if (input) given.push_back(*input);
  }
  Assumptions assumptions(given);
  ir::Builder builder(assumptions);
  const std::vector<ir::CallArgument> arguments = symbolic_inputs(implementation, assumptions, inputs);
  const bool reads_elements =
      std::ranges::any_of(arguments, [](const ir::CallArgument& input) { return !input.values.empty(); });
  const std::vector<ops::PackagedOutput> results =
      ops::run_shape_function(ops::Operation(node, builder, {}, {}), implementation, arguments,
                              std::max<std::size_t>(outputs, implementation.outputs().size()));

  ShapeRule rule;
  TapeWriter write(rule.tape);
  if (!reads_elements) rule.conditions = map_to_vector(assumptions.guard().conditions, std::ref(write));
  for (const auto& [form, counters] : std::span(results).first(outputs)) {
    if (!form.dtype)
      fail(ErrorKind::Internal, "package '{}': its shape function leaves an output unset",
           implementation.package);
    ShapeRule::Output& output = rule.outputs.emplace_back(ShapeRule::Output{*form.dtype});
    for (const int axis : count_to(form.shape.size())) {
      const bool is_known = !reads_elements && !counters.contains(axis);
      output.sizes.push_back(is_known ? std::optional(write(form.shape[axis])) : std::nullopt);
    }
  }
  return rule;
}

}  // namespace rabbet
