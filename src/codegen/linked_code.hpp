#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

namespace rabbet::codegen {

/// Objects, fresh or cached, linked in executable memory. Each has an ORC session of its own, so destroying
/// it frees everything, down to the names of its symbols.
class LinkedCode {
 public:
  LinkedCode(std::span<const std::string> objects, std::span<const std::string> names);
  LinkedCode(const LinkedCode&) = delete;
  LinkedCode& operator=(const LinkedCode&) = delete;
  ~LinkedCode();

  /// The address of each function that was named.
  const std::vector<void*>& functions() const { return functions_; }

 private:
  struct Session;

  std::unique_ptr<Session> session_;
  std::vector<void*> functions_;
};

}  // namespace rabbet::codegen
