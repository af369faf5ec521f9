#include "ops/collectives.hpp"

#include <utility>

#include "ops/family.hpp"
#include "packages/collective.hpp"
#include "rabbet/executor.h"

namespace rabbet::ops {
namespace {

/// What becomes a RabbetCollective.
struct Request {
  std::int32_t kind;
  std::int32_t reduction = 0;
  Expr peer;
  Shape counts;
  Shape whole;
  Shape axes;
};

/// A tensor's shape, cut along an axis into a part for each member of the group.
struct Parts {
  Shape shape_of(std::size_t member) const { return with_axis_replaced(whole, axis, {sizes[member]}); }
  Shape counts() const {
    return map_to_vector(count_to(sizes.size()), [&](int member) { return product(shape_of(member)); });
  }
  bool are_contiguous() const { return product(part_of(whole, 0, axis)) == 1; }

  /// The parts of x, one after another.
  Value pack(Value x) const {
    if (are_contiguous()) return x;
    Values parts;
    Expr start;
    for (const Expr& size : sizes)
      parts.push_back(flattened(slice(x, axis, std::exchange(start, start + size), size)));
    return ir::concat(parts, 0);
  }

  Shape packed_shape() const { return are_contiguous() ? whole : Shape{product(whole)}; }

  Value unpack(Value packed) const {
    if (are_contiguous()) return packed;
    Values parts;
    Expr start;
    for (const int member : count_to(sizes.size())) {
      const Shape shape = shape_of(member);
      parts.push_back(view(packed, shape, {start + offset_of(indices_of(shape), dense_strides(shape))}));
      start += product(shape);
    }
    return ir::concat(parts, axis);
  }

  Shape whole;
  int axis;
  Shape sizes;
};

void require_numbers(DType dtype) {
  if (!is_tensor(dtype) || is_opaque(dtype)) unsupported("a collective on {}", name_of(dtype));
}

/// Libraries differ on narrower numbers, if they have them at all.
Value for_reduction(Value x) {
  require_numbers(x.dtype());
  return is_float(x.dtype()) ? widened(x) : size_of(x.dtype()) < 4 ? cast(x, DType::I32) : x;
}

/// One node. Each exchange takes the token that the one before it gave.
class Collective {
 public:
  Collective(Operation& op, std::int64_t rank, std::int64_t rank_count)
      : op_(op),
        is_microsofts_(op.node().domain == microsoft),
        input_count_(op.node().inputs.size() - 1),
        token_(op.input(input_count_)) {
    find_group(rank, rank_count);
  }

  Values lower() {
    const std::string& type = op_.node().op_type;
    if (type == "Rank") return {number(position_), number(std::ssize(group_))};
    if (type == "Receive") return {receive()};
    if (type == "Send") return send();
    if (!is_microsofts_) return {transform(type, input(0))};
    return map_to_vector(count_to(input_count_), [&](int i) { return transform(type, input(i)); });
  }

  Value token() const { return token_; }

 private:
  void find_group(std::int64_t rank, std::int64_t rank_count) {
    const std::vector<int> all = count_to(rank_count);
    const Ints ranks = op_.find<Ints>("group").value_or(Ints(all.begin(), all.end()));
    for (const std::int64_t member : ranks) {
      if (member < 0 || member >= rank_count)
        invalid_input("its group has rank {}, and the job has {} ranks", member, rank_count);
      if (std::ranges::count(ranks, member) > 1) invalid_model("its group has rank {} twice", member);
    }
    const std::int64_t place = std::ranges::find(ranks, rank) - ranks.begin();
    if (place == std::ssize(ranks)) invalid_input("rank {} is not in its group", rank);
    const bool alone_by_default = is_microsofts_ && op_.node().op_type != "AllReduce";
    const std::int64_t size = op_.positive("group_size", alone_by_default ? 1 : std::ssize(ranks));
    if (std::ssize(ranks) % size != 0) invalid_input("{} ranks cannot form groups of {}", ranks.size(), size);
    position_ = place % size;
    group_.assign(ranks.begin() + place - position_, ranks.begin() + place - position_ + size);
  }

  Value optional_input(std::size_t position) {
    return position < input_count_ ? op_.optional_input(position) : Value();
  }
  Value input(std::size_t position) {
    if (position >= input_count_) invalid_model("input {} is missing", position);
    return op_.input(position);
  }

  Value number(std::int64_t value) const { return op_.builder().literal(value, DType::I64); }

  Expr member(const Expr& position, std::string_view role) const {
    op_.require(position >= 0 && position < std::ssize(group_), "the {} {} is no position in a group of {}",
                role, position, group_.size());
    return position;
  }

  Expr other_end() {
    Expr peer = member(op_.scalar(input(1)), "peer");
    op_.require(ne(peer, position_), "the peer {} is this rank itself", peer);
    return peer;
  }

  std::int32_t reduction() {
    const std::string_view name = op_.choice("op", {"sum", "product", "min", "max"});
    return name == "sum"       ? RABBET_ADD
           : name == "product" ? RABBET_MULTIPLY
           : name == "min"     ? RABBET_MIN
                               : RABBET_MAX;
  }

  int axis_of(Value x, std::string_view name, std::int64_t fallback = 0) {
    return checked_axis(op_.integer(name, fallback), x.rank());
  }

  /// The user's size for each member, if there are any.
  std::optional<Shape> given_sizes() {
    const Value sizes = is_microsofts_ ? Value() : optional_input(1);
    if (!sizes) return std::nullopt;
    return op_.sizes(with_shape(sizes, {std::ssize(group_)}, "the sizes"), std::ssize(group_));
  }

  Parts cut(Value x, int axis, std::optional<Shape> sizes = std::nullopt) const {
    const Expr& size = x.size(axis);
    const std::int64_t members = std::ssize(group_);
    if (!sizes) {
      op_.require(eq(floor_mod(size, members), 0), "{} ranks cannot share axis {} of {} evenly", members,
                  axis, x.shape());
      return {x.shape(), axis, Shape(members, floor_div(size, members))};
    }
    op_.require(eq(std::reduce(sizes->begin(), sizes->end()), size),
                "the sizes {} do not add up to axis {} of {}", *sizes, axis, x.shape());
    return {x.shape(), axis, *sizes};
  }

  Parts join(const Shape& own, int axis, std::optional<Shape> given = std::nullopt) const {
    const Shape sizes = std::move(given).value_or(Shape(group_.size(), own[axis]));
    op_.require(eq(sizes[position_], own[axis]), "of the sizes {}, number {} is not that of axis {} of {}",
                sizes, position_, axis, own);
    return {with_axis_replaced(own, axis, {std::reduce(sizes.begin(), sizes.end())}), axis, sizes};
  }

  /// The input or the output may be left out.
  Value exchange(const Request& request, Value data, const ir::CallArgument& output) {
    using Input = packages::CollectiveInput;
    require_numbers(data ? data.dtype() : *output.dtype);
    ir::Call call{op_.node().id, std::vector<ir::CallArgument>(Input::Count), {{packages::token_dtype}}};
    call.inputs[Input::Kind].values = {request.kind};
    call.inputs[Input::Reduction].values = {request.reduction};
    call.inputs[Input::Group].values = group_;
    call.inputs[Input::Peer].values = {request.peer};
    call.inputs[Input::Counts].values =
        request.counts.empty() ? Shape{product(request.whole)} : request.counts;
    call.inputs[Input::Shape].values = request.whole;
    call.inputs[Input::Axes].values = request.axes;
    call.inputs[Input::Token] = {token_.dtype(), token_.shape()};
    if (data) call.inputs[Input::Data] = {data.dtype(), data.shape()};
    if (output.dtype) call.outputs.push_back(output);
    const Values results = ir::call(op_.builder(), call, data ? Values{data, token_} : Values{token_});
    token_ = results.front();
    return results.back();
  }

  Value exchange(const Request& request, Value data, const Shape& shape) {
    const Value sent = request.reduction != 0 ? for_reduction(data) : data;
    return cast(exchange(request, sent, ir::CallArgument{sent.dtype(), shape}), data.dtype());
  }

  Value transform(std::string_view type, Value x) {
    if (type == "AllGather") return all_gather(x);
    if (type == "ReduceScatter") return reduce_scatter(x);
    if (type == "AllToAll")
      return is_microsofts_ ? reshape(all_to_all(flattened(x)), x.shape()) : all_to_all(x);
    if (type == "AllReduce")
      return exchange({RABBET_ALL_REDUCE, reduction(), 0, {}, x.shape()}, x, x.shape());

    const Expr root = member(op_.integer("root", 0), "root");
    const bool reduces = type == "Reduce";
    const Value y =
        exchange({reduces ? RABBET_REDUCE : RABBET_BROADCAST, reduces ? reduction() : 0, root, {}, x.shape()},
                 x, x.shape());
    return (root == position_) == reduces ? y : x;
  }

  Value all_gather(Value x) {
    const Parts parts = join(x.shape(), axis_of(x, "axis", is_microsofts_ ? 1 : 0), given_sizes());
    return parts.unpack(exchange({RABBET_ALL_GATHER, 0, 0, parts.counts(), parts.whole, {parts.axis}}, x,
                                 parts.packed_shape()));
  }

  Value reduce_scatter(Value x) {
    const Parts parts = cut(x, axis_of(x, "axis"), given_sizes());
    return exchange({RABBET_REDUCE_SCATTER, reduction(), 0, parts.counts(), parts.whole, {parts.axis}},
                    parts.pack(x), parts.shape_of(position_));
  }

  Value all_to_all(Value x) {
    const Parts sent = cut(x, axis_of(x, "split_axis"));
    const Parts received = join(sent.shape_of(0), axis_of(x, "concat_axis"));
    return received.unpack(
        exchange({RABBET_ALL_TO_ALL, 0, 0, sent.counts(), sent.whole, {sent.axis, received.axis}},
                 sent.pack(x), received.packed_shape()));
  }

  Values send() {
    exchange({RABBET_SEND, 0, other_end(), {}, input(0).shape()}, input(0), ir::CallArgument());
    return {input(0)};
  }

  Value receive() {
    require_few_axes(input(0));
    const Shape shape = op_.sizes(with_rank(input(0), 1, "the shape"));
    return exchange({RABBET_RECEIVE, 0, other_end(), {}, shape}, {},
                    ir::CallArgument{op_.dtype("dtype").value_or(DType::F32), shape});
  }

  Operation& op_;
  bool is_microsofts_;
  std::size_t input_count_;
  Value token_;
  Shape group_;
  std::int64_t position_ = 0;  ///< Of this rank in the group.
};

}  // namespace

Values lower_collective(Operation& operation, std::int64_t rank, std::int64_t rank_count) {
  Collective collective(operation, rank, rank_count);
  Values outputs = collective.lower();
  operation.reject_the_rest();
  const std::size_t wanted = operation.node().outputs.size() - 1;
  if (wanted > outputs.size())
    invalid_model("it has {} outputs; expected at most {}", wanted, outputs.size());
  outputs.resize(wanted);
  outputs.push_back(collective.token());
  return outputs;
}

}  // namespace rabbet::ops
