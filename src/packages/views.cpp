#include "packages/views.hpp"

#include "base/algorithm.hpp"
#include "base/error.hpp"

namespace rabbet::packages {
namespace {

using Ints = std::vector<std::int64_t>;

RabbetIntList view_of(const Ints& list) { return {list.size(), list.data()}; }

void add_all(PointerList<RabbetArgument>& list, const tiling::Arguments& arguments) {
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    std::size_t instance = 0;
    for (const tiling::Argument& argument : arguments[index]) {
      const Dims& stored = argument.stored_shape ? *argument.stored_shape : argument.shape;
      list.add({.struct_size = sizeof(RabbetArgument),
                .index = index,
                .instance = instance++,
                .dtype = static_cast<RabbetDType>(argument.dtype),
                .rank = argument.shape.size(),
                .shape = argument.shape.begin(),
                .format = argument.format.c_str(),
                .stored_rank = stored.size(),
                .stored_shape = stored.begin(),
                .stored_format = (argument.stored_format ? *argument.stored_format : argument.format).c_str(),
                .values = argument.values ? argument.values->data() : nullptr});
    }
  }
}

}  // namespace

RabbetPlatform view_of(const tiling::Platform& platform) {
  return {sizeof(RabbetPlatform), platform.name.c_str(), platform.family.c_str(), platform.cores,
          platform.cube_cores,    platform.vector_cores, platform.vector_bytes,   platform.vector_registers,
          platform.ub_bytes,      platform.l1_bytes,     platform.l0a_bytes,      platform.l0b_bytes,
          platform.l0c_bytes,     platform.l2_bytes};
}

template <class Stored>
void NodeView::add(const std::string& name, std::int32_t kind, std::vector<Stored> values) {
  const auto array = std::make_shared<std::vector<Stored>>(std::move(values));
  arrays_.push_back(array);
  attributes_.add(
      {sizeof(RabbetAttribute), name.c_str(), kind, array->size(), static_cast<const void*>(array->data())});
}

NodeView::NodeView(const std::string& name, const char* type, std::int64_t opset,
                   const Attributes& attributes) {
  for (const auto& attribute : attributes) {
    const std::string& key = attribute.first;
    std::visit(
        Overloaded{
            [&](std::int64_t value) { add(key, RABBET_INT, Ints{value}); },
            [&](bool value) { add(key, RABBET_BOOLEAN, Ints{value ? 1 : 0}); },
            [&](double value) { add(key, RABBET_FLOAT, std::vector{value}); },
            [&](const std::string& value) { add(key, RABBET_STRING, std::vector{value.c_str()}); },
            [&](const Ints& list) { add(key, RABBET_INTS, list); },
            [&](const std::vector<bool>& list) { add(key, RABBET_BOOLEANS, Ints(list.begin(), list.end())); },
            [&](const std::vector<double>& list) { add(key, RABBET_FLOATS, list); },
            [&](const std::vector<std::string>& list) {
              add(key, RABBET_STRINGS, map_to_vector(list, &std::string::c_str));
            },
            [&](const std::vector<Ints>& lists) {
              add(key, RABBET_INT_LISTS,
                  map_to_vector(lists, [](const Ints& list) { return view_of(list); }));
            },
            [&](const Tensor&) { unsupported("a tensor in the attribute '{}' of a package operator", key); },
        },
        attribute.second);
  }
  node_ = {sizeof(RabbetNode), name.c_str(), type, opset, attributes_.size(), attributes_.data()};
}

CallView::CallView(const char* type, const tiling::Context& context)
    : node_(context.node_name, type, context.opset, context.attributes) {
  add_all(inputs_, context.inputs);
  add_all(outputs_, context.outputs);
  call_ = {sizeof(RabbetCall), node_.get(), inputs_.size(), inputs_.data(), outputs_.size(), outputs_.data()};
}

}  // namespace rabbet::packages
