// Reads a model, and traces its first slice on inputs that are as it declares them.

#include "base/algorithm.hpp"
#include "fuzz/fuzzing.hpp"
#include "jit/tracer.hpp"
#include "onnx/reader.hpp"

namespace rabbet {
namespace {

/// An open size is small, and no input is allocated.
Dims shape_for(const TensorInfo& input, std::size_t choice) {
  if (input.is_sequence || !input.shape) return {2};
  Dims shape;
  for (const Dimension& dimension : *input.shape) shape.push_back(dimension.size.value_or(choice % 4));
  return shape;
}

}  // namespace

void fuzz(std::string_view bytes) {
  const jit::GraphIndex graph(onnx::read_bytes(std::as_bytes(std::span(bytes))));
  const std::vector<Tensor> inputs = map_to_vector(graph.model().main.inputs, [&](graph::ValueId id) {
    const TensorInfo& info = graph.model().values[id].info;
    return Tensor::borrow(info.is_sequence ? DType::Sequence : *info.dtype, shape_for(info, bytes.size()),
                          nullptr);
  });
  // The elements that an operator asks for come from the model's last bytes.
  std::size_t elements = 0;
  Assumptions assumptions(
      map_to_vector(inputs, InputForm::of), [&](const SymbolSource& source) -> std::int64_t {
        const Tensor& input = inputs[source.input];
        if (source.kind != SymbolSource::Kind::Element) return source.read(input);
        const int byte = static_cast<unsigned char>(bytes.rbegin()[elements++ % bytes.size()]);
        return input.dtype == DType::I64 || input.dtype == DType::I32 ? byte % 6 - 1 : byte % 2;
      });
  ir::verify(jit::trace(graph, graph.start_of(graph.model().main), {}, assumptions).program);
}

}  // namespace rabbet
