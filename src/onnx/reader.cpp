#include "onnx/reader.hpp"

#include <new>
#include <protozero/exception.hpp>

#include "base/error.hpp"
#include "onnx/context.hpp"
#include "onnx/graphs.hpp"

namespace rabbet::onnx {
namespace {

[[noreturn]] void refuse(std::string_view bytes) {
  if (bytes.empty()) invalid_model("it is empty; expected an ONNX model");
  // Writers put ir_version first: this is its tag.
  if (bytes.starts_with('\x08'))
    invalid_model("it is truncated or damaged; expected a whole ONNX model in its {} bytes", bytes.size());
  invalid_model("it is not an ONNX model; expected a serialised ModelProto");
}

void read_model(Storage& storage, graph::Model& model) {
  const std::string_view bytes = storage.main().view;
  try {
    ModelProto proto = parse_model(bytes);
    if (proto.ir_version == 1 || proto.ir_version == 2)
      proto.opsets.try_emplace("", 1);  // Older than imports.
    if (!proto.graph || proto.opsets.empty()) refuse(bytes);
    model.metadata.insert(proto.metadata.begin(), proto.metadata.end());
    read_graphs(proto, parse_graph(*proto.graph), storage, model);
  } catch (const protozero::exception&) {
    refuse(bytes);
  } catch (const std::bad_alloc&) {
    fail(ErrorKind::OutOfMemory, "out of memory");
  }
}

graph::Model read(std::string label, const auto& source) {
  graph::Model model{.label = std::move(label)};
  within([&] { return model.label; },
         [&] {
           Storage storage(model, source);
           read_model(storage, model);
         });
  return model;
}

}  // namespace

graph::Model read_file(const std::filesystem::path& path) { return read(path.string(), path); }
graph::Model read_bytes(std::span<const std::byte> bytes) { return read("the model", bytes); }

}  // namespace rabbet::onnx
