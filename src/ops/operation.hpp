#pragma once

#include <map>
#include <set>

#include "graph/graph.hpp"
#include "ir/builder.hpp"

namespace rabbet::ops {

using ir::Value;
using Values = std::vector<Value>;
using Ints = std::vector<std::int64_t>;

/// What an operator had computed when its slice ended, by the number of the read that asked for it.
using Carried = std::map<int, Values>;

/// Thrown when an operator needs contents that only a run can give. The tracer ends the slice with these
/// values among its results, and calls the operator again in the next one.
struct NeedsRun {
  Carried carried;
};

/// One node of the user's graph, as its operator sees it. It notes which inputs and attributes the operator
/// asks for, so that no other one is ever ignored.
class Operation {
 public:
  /// Most lists have a number or two for each axis. A longer one would take long to read, only to be refused.
  static constexpr std::int64_t short_list = 2 * Dims::max_rank;
  static constexpr std::int64_t long_list = 1 << 16;

  /// An input that is left out is a default-made Value.
  Operation(const graph::Node& node, ir::Builder& builder, Values inputs, Carried carried)
      : node_(node), builder_(builder), inputs_(std::move(inputs)), carried_(std::move(carried)) {}

  const graph::Node& node() const { return node_; }
  ir::Builder& builder() const { return builder_; }
  Assumptions& assumptions() const { return builder_.assumptions(); }
  std::int64_t opset() const { return node_.opset; }

  bool expect(const Expr& condition) const { return assumptions().expect(condition); }
  template <class... Args>
  void require(const Expr& condition, std::string_view format, const Args&... args) const {
    assumptions().require(condition, format, args...);
  }

  /// The input, which must be there.
  Value input(std::size_t position);
  /// The input, which must also hold floats.
  Value float_input(std::size_t position);
  /// A default-made value if the input is left out.
  Value optional_input(std::size_t position);
  /// The same, but it may also be a sequence, or an optional without a value.
  Value input_of_any_kind(std::size_t position);
  /// All the inputs, of which there must be one or more.
  Values inputs();
  bool wants_output(std::size_t position) const;

  /// T is one of the alternatives of graph::Attribute.
  template <class T>
  std::optional<T> find(std::string_view name) {
    const graph::Attribute* found = find_attribute(name, graph::Attribute(std::in_place_type<T>).index());
    return found != nullptr ? std::optional(std::get<T>(*found)) : std::nullopt;
  }
  /// The attribute, which must be there.
  template <class T>
  T attribute(std::string_view name) {
    if (auto found = find<T>(name)) return *std::move(found);
    invalid_model("the attribute '{}' is missing", name);
  }
  std::int64_t integer(std::string_view name, std::int64_t fallback);
  /// An integer attribute that counts something. Without a fallback, it must be there.
  std::int64_t positive(std::string_view name, std::optional<std::int64_t> fallback = std::nullopt);
  double real(std::string_view name, float fallback);
  bool flag(std::string_view name, bool fallback = false);
  /// A string attribute that must be one of the options, of which the first is the default.
  std::string_view choice(std::string_view name, std::initializer_list<std::string_view> options);
  /// Nothing if the attribute is absent or 0, which is ONNX's "undefined".
  std::optional<DType> dtype(std::string_view name);
  /// For an attribute that has no effect on the results.
  void ignore(std::string_view name) { asked_attributes_.emplace(name); }
  /// An attribute that holds integers.
  std::optional<std::vector<Expr>> list(std::string_view name);
  /// A list that is an attribute before the opset `since`, and from then on the input at `position`.
  std::optional<std::vector<Expr>> list(std::string_view name, std::int64_t since, std::size_t position,
                                        std::int64_t most = short_list);

  /// Fails if the node has an input or an attribute that the operator has not asked for.
  void reject_the_rest() const;

  /// The elements of an integer or bool tensor, as symbolic integers. Ends the slice if it has to, and fails
  /// if there are more than `most`.
  std::vector<Expr> integers(Value value, std::int64_t most = short_list);
  /// The same for a tensor that must have one element.
  Expr scalar(Value value);
  /// The same for elements that must be possible sizes.
  Shape sizes(Value value, std::int64_t most = short_list);
  /// The elements of a float tensor. New values mean a new compile. Ends the slice if it has to.
  std::vector<double> floats(Value value, std::int64_t most = short_list);
  /// Ends the slice, and returns the values as inputs of the next one, which can be read without computing
  /// them again.
  Values after_run(const Values& values);

 private:
  const graph::Attribute* find_attribute(std::string_view name, std::size_t alternative);
  template <class Reader>
  auto read(Value value, std::int64_t most, Reader reader);
  [[noreturn]] void end_slice(int read, Values values);

  const graph::Node& node_;
  ir::Builder& builder_;
  Values inputs_;
  Carried carried_;
  int reads_ = 0;
  std::set<std::size_t> asked_inputs_;
  std::set<std::string, std::less<>> asked_attributes_;
};

}  // namespace rabbet::ops
