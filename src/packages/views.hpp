#pragma once

// Rabbet's values as the structs of the C ABI. A view points into the value, which must outlive it.

#include <deque>

#include "rabbet/plugin.h"
#include "rabbet/tiling.hpp"

namespace rabbet::packages {

RabbetPlatform view_of(const tiling::Platform& platform);

/// Structs as the ABI lists them: by pointer, so that they can grow.
template <class T>
class PointerList {
 public:
  PointerList() = default;
  PointerList(const PointerList&) = delete;
  PointerList& operator=(const PointerList&) = delete;

  void add(const T& item) { pointers_.push_back(&items_.emplace_back(item)); }
  const T* const* data() const { return pointers_.data(); }
  std::size_t size() const { return pointers_.size(); }

 private:
  std::deque<T> items_;
  std::vector<const T*> pointers_;
};

class NodeView {
 public:
  NodeView(const std::string& name, const char* type, std::int64_t opset, const Attributes& attributes);

  const RabbetNode* get() const { return &node_; }

 private:
  template <class Stored>
  void add(const std::string& name, std::int32_t kind, std::vector<Stored> values);

  std::vector<std::shared_ptr<const void>> arrays_;
  PointerList<RabbetAttribute> attributes_;
  RabbetNode node_{};
};

class CallView {
 public:
  CallView(const char* type, const tiling::Context& context);

  const RabbetCall* get() const { return &call_; }

 private:
  NodeView node_;
  PointerList<RabbetArgument> inputs_;
  PointerList<RabbetArgument> outputs_;
  RabbetCall call_{};
};

}  // namespace rabbet::packages
