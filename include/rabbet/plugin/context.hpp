#pragma once

// What the phases of a package operator have in common: errors, the log, attributes.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "rabbet/plugin.h"

namespace rabbet::plugin {

/// Reaches the user with the names of the package and the node. So does any other exception.
class Error : public std::runtime_error {
 public:
  Error(RabbetStatus status, const std::string& message) : std::runtime_error(message), status(status) {}

  RabbetStatus status;
};

/// The message is the parts, streamed one after another.
template <class... Parts>
[[noreturn]] void fail(RabbetStatus status, const Parts&... parts) {
  std::ostringstream message;
  (message << ... << parts);
  throw Error(status, message.str());
}

class Context {
 public:
  explicit Context(RabbetHost* host) : host_(host) {}

  /// A rule of the operator, which it is the user's error to break.
  void require(bool condition, const auto&... message) const {
    if (!condition) fail(RABBET_INVALID_INPUT, message...);
  }

  void log(const std::string& message) const { host_->log(host_, RABBET_LOG_INFO, message.c_str()); }
  void warn(const std::string& message) const { host_->log(host_, RABBET_LOG_WARNING, message.c_str()); }

 protected:
  /// The host has noted why a service failed, and reports that.
  static void check(RabbetStatus status) {
    if (status != RABBET_OK) fail(status, "a service of the host failed");
  }

  template <class Item>
  static std::size_t count_instances(std::span<const Item* const> items, std::size_t index) {
    return std::ranges::count(items, index, &Item::index);
  }

  template <class Item>
  static std::size_t position_of(std::span<const Item* const> items, std::size_t index,
                                 std::size_t instance) {
    for (std::size_t i = 0; i < items.size(); ++i) {
      if (items[i]->index == index && items[i]->instance == instance) return i;
    }
    fail(RABBET_INVALID_MODEL, "instance ", instance, " of argument ", index, " is missing");
  }

 private:
  RabbetHost* host_;
};

class NodeContext : public Context {
 public:
  NodeContext(RabbetHost* host, const RabbetNode* node) : Context(host), node_(node) {}

  std::string_view name() const { return node_->name; }
  std::string_view type() const { return node_->type; }
  std::int64_t opset() const { return node_->opset; }

  /// T is std::int64_t, bool, double or std::string, a vector of one of those, or a vector of vectors of
  /// std::int64_t.
  template <class T>
  std::optional<T> find(std::string_view name) const {
    for (const RabbetAttribute* attribute : std::span(node_->attributes, node_->attribute_count)) {
      if (attribute->name != name) continue;
      T value{};
      read(*attribute, value);
      return value;
    }
    return std::nullopt;
  }

  /// Without a fallback, the attribute must be there.
  template <class T>
  T attribute(std::string_view name, std::optional<T> fallback = std::nullopt) const {
    if (auto found = find<T>(name)) return *std::move(found);
    if (!fallback) fail(RABBET_INVALID_MODEL, "the attribute '", name, "' is missing");
    return *std::move(fallback);
  }

 private:
  using Attribute = const RabbetAttribute&;

  template <class Stored>
  static std::span<const Stored> values(Attribute attribute, std::int32_t kind, std::int32_t or_kind = 0) {
    if (attribute.kind != kind && attribute.kind != or_kind)
      fail(RABBET_INVALID_MODEL, "the attribute '", attribute.name, "' has the wrong type");
    return {static_cast<const Stored*>(attribute.values), attribute.count};
  }

  static void assign(auto& list, const auto& from) { list.assign(from.begin(), from.end()); }

  static void read(Attribute a, std::int64_t& to) { to = values<std::int64_t>(a, RABBET_INT)[0]; }
  static void read(Attribute a, bool& to) {
    to = values<std::int64_t>(a, RABBET_BOOLEAN, RABBET_INT)[0] != 0;
  }
  static void read(Attribute a, double& to) { to = values<double>(a, RABBET_FLOAT)[0]; }
  static void read(Attribute a, std::string& to) { to = values<const char*>(a, RABBET_STRING)[0]; }
  static void read(Attribute a, std::vector<std::int64_t>& to) {
    assign(to, values<std::int64_t>(a, RABBET_INTS));
  }
  static void read(Attribute a, std::vector<bool>& to) {
    assign(to, values<std::int64_t>(a, RABBET_BOOLEANS, RABBET_INTS));
  }
  static void read(Attribute a, std::vector<double>& to) { assign(to, values<double>(a, RABBET_FLOATS)); }
  static void read(Attribute a, std::vector<std::string>& to) {
    assign(to, values<const char*>(a, RABBET_STRINGS));
  }
  static void read(Attribute a, std::vector<std::vector<std::int64_t>>& to) {
    for (const RabbetIntList& list : values<RabbetIntList>(a, RABBET_INT_LISTS))
      to.emplace_back(list.values, list.values + list.count);
  }

  const RabbetNode* node_;
};

}  // namespace rabbet::plugin
