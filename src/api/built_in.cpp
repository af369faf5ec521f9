#include "api/built_in.hpp"

#include <dlfcn.h>

#include "graph/rewrites.hpp"
#include "jit/graph_index.hpp"
#include "jit/host_operators.hpp"
#include "ops/registry.hpp"

namespace rabbet {

bool generates(std::string_view name) {
  const graph::Node node = ops::node_for(name);
  return ops::is_supported(node) || jit::is_if(node) || jit::runs_on_host(node) || graph::is_expanded(node);
}

std::filesystem::path library_path() {
  static const char anchor = 0;
  Dl_info info{};
  dladdr(&anchor, &info);
  return std::filesystem::weakly_canonical(info.dli_fname);
}

}  // namespace rabbet
