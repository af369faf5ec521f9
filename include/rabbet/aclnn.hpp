#pragma once

// Finds aclnn operators in a CANN installation. Link librabbet_packages.so, which has no LLVM in it.

#include <filesystem>
#include <memory>
#include <string_view>

#include "rabbet/error.hpp"

namespace rabbet {

/// Both phases of an operator, from one library. Cast each to the type that CANN's header gives it.
struct AclnnOperator {
  void* get_workspace_size = nullptr;
  void* launch = nullptr;
  std::filesystem::path path;
  std::shared_ptr<void> library;  ///< A copy keeps the functions in memory after the resolver is gone.
};

/// Any number of threads may use one. A library is opened once, when an operator of it is first asked for.
class RABBET_API AclnnResolver {
 public:
  /// Reads ASCEND_CUSTOM_OPP_PATH, ASCEND_OPP_PATH and ASCEND_HOME_PATH.
  AclnnResolver();
  ~AclnnResolver();

  /// `name` is such as "aclnnAdd". Null if no library has both phases. Throws, with the loader's reason, if
  /// the library that should serve it is broken.
  const AclnnOperator* find(std::string_view name) const;

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace rabbet
