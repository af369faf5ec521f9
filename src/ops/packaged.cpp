#include "ops/packaged.hpp"

namespace rabbet::ops {

Values lower_packaged(Operation& operation, const packages::Resolver&) {
  unsupported("no package serves {}", operation.node().op_type);
}

}  // namespace rabbet::ops
