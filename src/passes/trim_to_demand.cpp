#include "passes/trim_to_demand.hpp"

#include "base/algorithm.hpp"
#include "ir/views.hpp"
#include "shape/analysis.hpp"

namespace rabbet::passes {
namespace {

using namespace ir;

/// For each axis, the positions that are wanted, or nothing for all of them.
using Box = std::vector<std::optional<Interval>>;

bool is_whole(const Box& box) {
  return std::ranges::none_of(box, [](const auto& range) { return range.has_value(); });
}
Expr start_of(const std::optional<Interval>& range) { return range ? range->low : 0; }

std::optional<Interval> within(const Expr& size, Interval range) {
  const auto count = size.constant();
  if (!count) return std::nullopt;
  range = {std::max<std::int64_t>(range.low, 0), std::min(range.high, *count - 1)};
  if (range.low > range.high || range.high - range.low + 1 == *count) return std::nullopt;
  return range;
}

Shape shape_of(const Box& box, Shape whole) {
  for (const int axis : count_to(box.size())) {
    if (box[axis]) whole[axis] = box[axis]->high - box[axis]->low + 1;
  }
  return whole;
}

/// The positions in the whole, in terms of the indices of the box.
std::vector<Expr> positions_in(const Box& box, const Shape& whole) {
  std::vector<Expr> positions = indices_of(shape_of(box, whole));
  for (const int axis : count_to(box.size())) positions[axis] += start_of(box[axis]);
  return positions;
}

bool on_all_axes(const Box& a, const Box& b, const auto& holds) { return std::ranges::equal(a, b, holds); }

bool touch(const Box& a, const Box& b) {
  return on_all_axes(a, b, [](const auto& x, const auto& y) {
    return !x || !y || (x->low <= y->high + 1 && y->low <= x->high + 1);
  });
}

bool covers(const Box& a, const Box& b) {
  return on_all_axes(a, b, [](const auto& x, const auto& y) { return !x || (y && x->contains(*y)); });
}

/// What a node reads of another, at indices of its own box.
struct Read {
  NodeId source;
  std::vector<Expr> index;
  Box box;
};

class Trimmer {
 public:
  Trimmer(const Program& program, Assumptions& assumptions)
      : program_(program),
        builder_(assumptions),
        boxes_(program.nodes.size()),
        pieces_(program.nodes.size()) {}

  Program run() {
    for (const NodeId output : program_.outputs) demand(output, whole(output));
    for (auto id = static_cast<NodeId>(program_.nodes.size()) - 1; id >= 0; --id) {
      // A state gets its next value through its history, even if nothing else reads that.
      if (program_[id].is<History>()) demand(id, whole(id));
      for (const Box& box : boxes_[id]) {
        for (const Read& read : reads_of(id, box)) demand(read.source, read.box);
      }
    }
    for (const NodeId id : count_to(program_.nodes.size())) {
      builder_.set_origin(program_[id].origin);
      pieces_[id] = map_to_vector(boxes_[id], [&](const Box& box) { return build(id, box); });
    }
    return builder_.finish(map_to_vector(program_.outputs, [&](NodeId id) { return pieces_[id].front(); }));
  }

 private:
  Box whole(NodeId id) const { return Box(program_[id].shape.size()); }

  /// Boxes that lie apart stay apart, as a rank's queries, keys and values do in one packed product.
  void demand(NodeId id, Box box) {
    const Node& node = program_[id];
    if (!node.is<Literal, Formula, Elementwise, View, Concat, Reduce, Contract>()) box = whole(id);
    if (const auto* concat = node.as<Concat>()) box[concat->axis].reset();
    std::vector<Box>& boxes = boxes_[id];
    for (;;) {
      const auto other = std::ranges::find_if(boxes, [&](const Box& known) { return touch(known, box); });
      if (other == boxes.end()) break;
      for (const int axis : count_to(box.size())) {
        const std::optional<Interval>& a = (*other)[axis];
        std::optional<Interval>& b = box[axis];
        b = a && b ? within(node.shape[axis], {std::min(a->low, b->low), std::max(a->high, b->high)})
                   : std::nullopt;
      }
      boxes.erase(other);
    }
    boxes.push_back(std::move(box));
  }

  Read read_at(NodeId source, std::vector<Expr> index) const {
    Box box = map_to_vector(count_to(index.size()), [&](int axis) {
      return within(program_[source].shape[axis], index[axis].range());
    });
    return {source, std::move(index), std::move(box)};
  }

  Read read_of(NodeId source, Box box) const {
    std::vector<Expr> index = positions_in(box, program_[source].shape);
    return {source, std::move(index), std::move(box)};
  }

  /// A range does not survive in an axis that a reshape has merged with a symbolic one, so a view reads from
  /// beneath those before it.
  Read read_of_view(NodeId id, const Box& box) const {
    const Node& node = program_[id];
    const Read direct = read_at(
        node.operands[0], Substitution::of_indices(positions_in(box, node.shape))(node.as<View>()->index));
    Read deep = direct;
    while (const auto* view = program_[deep.source].as<View>()) {
      if (view->valid != 1) break;
      deep = read_at(program_[deep.source].operands[0], Substitution::of_indices(deep.index)(view->index));
    }
    return node.as<View>()->valid != 1 || (is_whole(box) && is_whole(deep.box)) ? direct : deep;
  }

  std::vector<Read> reads_of(NodeId id, const Box& box) const {
    const Node& node = program_[id];
    if (node.is<View>()) return {read_of_view(id, box)};
    if (const auto* contract = node.as<Contract>()) {
      Substitution at = Substitution::of_indices(positions_in(box, node.shape));
      return {read_at(node.operands[0], at(contract->left)), read_at(node.operands[1], at(contract->right))};
    }
    if (const auto* reduce = node.as<Reduce>()) {
      Box source = box;
      for (const int axis : reduce->axes) source.insert(source.begin() + axis, std::nullopt);
      return {read_of(node.operands[0], source)};
    }
    return map_to_vector(node.operands, [&](NodeId operand) {
      return read_of(operand, node.is<Elementwise, Concat>() ? box : whole(operand));
    });
  }

  /// The piece that holds what is read, and where in it.
  std::pair<Value, std::vector<Expr>> locate(Read read) const {
    const std::vector<Box>& boxes = boxes_[read.source];
    const auto box = std::ranges::find_if(boxes, [&](const Box& known) { return covers(known, read.box); });
    for (const int axis : count_to(box->size())) read.index[axis] += -start_of((*box)[axis]);
    return {pieces_[read.source][box - boxes.begin()], std::move(read.index)};
  }

  Value build(NodeId id, const Box& box) {
    Node node = program_[id];
    Substitution at = Substitution::of_indices(positions_in(box, node.shape));
    std::vector<Value> operands;
    for (const Read& read : reads_of(id, box)) {
      auto [piece, index] = locate(read);
      if (auto* view = std::get_if<View>(&node.primitive)) {
        view->index = std::move(index);
        view->valid = at(view->valid);
      } else if (auto* contract = std::get_if<Contract>(&node.primitive)) {
        (operands.empty() ? contract->left : contract->right) = std::move(index);
      } else if (!is_whole(read.box)) {
        piece = ir::view(piece, shape_of(read.box, program_[read.source].shape), index);
      }
      operands.push_back(piece);
    }
    if (auto* formula = std::get_if<Formula>(&node.primitive)) formula->value = at(formula->value);
    return builder_.add(std::move(node.primitive), operands, node.dtype, shape_of(box, node.shape));
  }

  const Program& program_;
  Builder builder_;
  std::vector<std::vector<Box>> boxes_;     ///< By node. No two of a node's touch.
  std::vector<std::vector<Value>> pieces_;  ///< One for each box.
};

}  // namespace

Program trim_to_demand(const Program& program, Assumptions& assumptions) {
  return Trimmer(program, assumptions).run();
}

}  // namespace rabbet::passes
