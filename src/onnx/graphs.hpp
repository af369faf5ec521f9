#pragma once

#include "graph/graph.hpp"
#include "onnx/proto.hpp"
#include "onnx/storage.hpp"

namespace rabbet::onnx {

/// Fills in the model's main graph and its values: resolves names, turns Constant nodes into constants, and
/// inlines functions.
void read_graphs(const ModelProto& proto, const GraphProto& main, Storage& storage, graph::Model& model);

}  // namespace rabbet::onnx
