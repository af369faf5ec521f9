#include "packages/signature.hpp"

#include "base/algorithm.hpp"
#include "base/error.hpp"

namespace rabbet::packages {
namespace {

std::vector<std::size_t> given_positions(const std::vector<graph::ValueId>& values) {
  std::vector<std::size_t> positions;
  for (std::size_t position = 0; position < values.size(); ++position) {
    if (values[position] != graph::absent) positions.push_back(position);
  }
  return positions;
}

std::vector<std::size_t> count_instances(std::span<const RabbetPort> ports,
                                         const std::vector<std::size_t>& positions) {
  std::vector<std::size_t> instances;
  for (const std::size_t position : positions) {
    const auto [index, instance] = place_of(ports, position);
    instances.resize(index + 1);
    if (instances[index]++ != instance) invalid_model("an instance of '{}' is left out", ports[index].name);
  }
  return instances;
}

}  // namespace

std::string operator_name(const graph::Node& node) {
  return node.domain.empty() ? node.op_type : node.domain + "." + node.op_type;
}

std::optional<std::string> string_overload_of(const graph::Node& node) {
  if (!node.domain.empty() || !contains(std::array{"Cast", "CastLike", "Equal"}, node.op_type))
    return std::nullopt;
  return "rabbet.String" + node.op_type;
}

Attributes attributes_of(const graph::Node& node) {
  Attributes attributes;
  for (const auto& attribute : node.attributes) {
    attributes[attribute.first] =
        std::visit(Overloaded{
                       [](const auto& value) -> Attribute { return value; },
                       [](const std::vector<float>& list) -> Attribute {
                         return std::vector<double>(list.begin(), list.end());
                       },
                       [&](const std::shared_ptr<const graph::Graph>&) -> Attribute {
                         unsupported("a graph in the attribute '{}' of a package operator", attribute.first);
                       },
                   },
                   attribute.second);
  }
  return attributes;
}

Place place_of(std::span<const RabbetPort> ports, std::size_t position) {
  if (position < ports.size() || ports.empty() || (ports.back().flags & RABBET_REPEATED) == 0)
    return {position, 0};
  return {ports.size() - 1, position - (ports.size() - 1)};
}

std::vector<std::size_t> written_outputs(const Implementation& implementation, const graph::Node& node) {
  const std::span<const RabbetPort> ports = implementation.outputs();
  std::vector<graph::ValueId> outputs = node.outputs;
  outputs.resize(std::max(outputs.size(), ports.size()), graph::absent);
  for (std::size_t i = 0; i < ports.size(); ++i) {
    if ((ports[i].flags & RABBET_OPTIONAL) == 0) outputs[i] = 0;
  }
  return given_positions(outputs);
}

void check_instances(std::span<const RabbetPort> ports, std::span<const std::size_t> instances,
                     std::string_view what) {
  for (std::size_t index = 0; index < std::max(ports.size(), instances.size()); ++index) {
    const std::size_t count = index < instances.size() ? instances[index] : 0;
    if (index >= ports.size()) {
      if (count > 0) unsupported("{} {}", what, index);
    } else if (count == 0 && (ports[index].flags & RABBET_OPTIONAL) == 0) {
      invalid_model("the {} '{}' is missing", what, ports[index].name);
    } else if (count > 1 && (ports[index].flags & RABBET_REPEATED) == 0) {
      invalid_model("the {} '{}' does not repeat", what, ports[index].name);
    }
  }
}

void check_attributes(const Implementation& implementation, const Attributes& attributes) {
  for (const auto& [name, value] : attributes) {
    if (!contains(implementation.attributes(), name)) unsupported("the attribute '{}'", name);
  }
}

void check_node(const Implementation& implementation, const graph::Node& node) {
  const auto inputs = implementation.inputs();
  const auto outputs = implementation.outputs();
  check_instances(inputs, count_instances(inputs, given_positions(node.inputs)), "input");
  check_instances(outputs, count_instances(outputs, written_outputs(implementation, node)), "output");
  check_attributes(implementation, attributes_of(node));
}

}  // namespace rabbet::packages
