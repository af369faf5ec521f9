#include "schedule/lower.hpp"

#include <map>
#include <utility>

#include "base/algorithm.hpp"
#include "base/error.hpp"
#include "ir/analysis.hpp"
#include "rabbet/interrupt.hpp"
#include "schedule/axes.hpp"
#include "schedule/homes.hpp"
#include "schedule/unroll.hpp"
#include "shape/analysis.hpp"

namespace rabbet::schedule {
namespace {

using namespace ir;

std::vector<Expr> strides_in(const Shape& shape, const Layout& layout) {
  const std::vector<Expr> dense = dense_strides(map_to_vector(layout, [&](int axis) { return shape[axis]; }));
  std::vector<Expr> strides(shape.size());
  for (const int depth : count_to(layout.size())) strides[layout[depth]] = dense[depth];
  return strides;
}

/// Works from the outputs back, because building a stage can show that one more node must be stored.
class Lowering {
 public:
  Lowering(const Program& program, std::vector<bool> stored, const std::vector<Layout>& layouts)
      : program_(program),
        layouts_(layouts),
        users_(count_users(program)),
        steps_(find_steps(program)),
        stored_(std::move(stored)),
        homes_(find_homes(program, stored_, layouts_)),
        placements_(program.nodes.size()) {}

  Plan run() {
    for (const int index : count_to(program_.outputs.size())) place_output(index);
    // A state gets its next value through its history, even if nothing else reads that.
    for (const NodeId id : count_to(program_.nodes.size())) {
      if (program_[id].is<History>()) placement(id);
    }
    for (auto id = static_cast<NodeId>(program_.nodes.size()) - 1; id >= 0; --id) {
      if (placements_[id] && !program_[id].is<Input, Constant>()) fill(id, placement(id));
      if (program_[id].is<Call>()) add_call(program_[id], id);
    }
    std::ranges::reverse(plan_.stages);
    gather_loop_bodies();
    return std::move(plan_);
  }

 private:
  void place_output(int index) {
    const NodeId id = program_.outputs[index];
    const Node& node = program_[id];
    Shape room = node.shape;
    if (const auto* concat = node.as<Concat>(); concat != nullptr && concat->capacity)
      room[concat->axis] = *concat->capacity;
    const BufferId buffer = plan_.add({Buffer::Kind::Output, node.dtype, product(room), index});
    const Placement output{buffer, dense_strides(room)};
    if (placements_[id] || node.is<Input, Constant>()) {
      write(id, output, layouts_[id], 0);
    } else {
      placements_[id] = output;
    }
  }

  Placement placement(NodeId id) {
    std::optional<Placement>& known = placements_[id];
    if (known) return *known;
    if (const std::optional<Home>& home = homes_[id]) {
      Placement inside = placement(home->whole);
      inside.start = inside.offset(home->start);
      return *(known = std::move(inside));
    }
    const Node& node = program_[id];
    if (node.is<State>()) {
      const auto is_history = [&](const Node& other) {
        return other.is<History>() && other.operands[0] == id;
      };
      const auto history = std::find_if(program_.nodes.begin() + id, program_.nodes.end(), is_history);
      return *(known = at_step(placement(static_cast<NodeId>(history - program_.nodes.begin())), steps_[id]));
    }
    Buffer buffer{.dtype = node.dtype, .elements = product(node.shape)};
    std::vector<Expr> strides = strides_in(node.shape, layouts_[id]);
    if (const auto* input = node.as<Input>()) {
      buffer.kind = Buffer::Kind::Input;
      buffer.index = input->index;
      strides = input->strides;
    } else if (const auto* constant = node.as<Constant>()) {
      buffer.kind = Buffer::Kind::Source;
      buffer.key = digest_of(constant->key, node.dtype);
      buffer.source = constant->tensor;
    }
    return *(known = Placement{plan_.add(std::move(buffer)), std::move(strides)});
  }

  static Placement at_step(const Placement& history, const Expr& step) {
    return {history.buffer, {history.strides.begin() + 1, history.strides.end()}, history.strides[0] * step};
  }

  /// Adds, last first, the stages that compute a stored node.
  void fill(NodeId id, const Placement& target) {
    const Node& node = program_[id];
    if (node.is<Concat>()) {
      fill_concat(id, target);
    } else if (node.is<Scan>()) {
      fill_scan(id, target);
    } else if (node.is<Scatter>()) {
      fill_scatter(id, target);
    } else if (node.is<History>()) {
      const NodeId state = node.operands[0];
      placement(state);
      write(node.operands[1], at_step(target, steps_[state] + 1), layouts_[state], steps_[state]);
    } else if (node.is<Result>()) {
      results_[{node.operands[0], node.as<Result>()->output}] = target.buffer;
    } else if (node.is<State>()) {
      write(node.operands[0], {target.buffer, target.strides}, layouts_[id], 0);
    } else {
      write(id, target, layouts_[id], steps_[id], /*computes=*/true);
    }
  }

  void fill_concat(NodeId id, Placement target) {
    const Node& node = program_[id];
    const Concat& concat = *node.as<Concat>();
    for (const int position : count_to(node.operands.size())) {
      const NodeId part = node.operands[position];
      if (const auto& home = homes_[part]; home && home->parent == id && home->position == position) {
        placement(part);
      } else if (position > 0 || !concat.capacity) {
        write(part, target, layouts_[id], steps_[id]);
      }
      target.start += program_[part].shape[concat.axis] * target.strides[concat.axis];
    }
  }

  void fill_scan(NodeId id, const Placement& target) {
    const Node& node = program_[id];
    const Scan& scan = *node.as<Scan>();
    Layout others = layouts_[id];
    std::erase(others, scan.axis);
    Inliner inliner = new_inliner(node);
    Position position = inliner.add_axes(inliner.stage.axes, node.shape, others);
    position[scan.axis] = inliner.add_axes(inliner.stage.inner, node.shape, std::array{scan.axis})[scan.axis];
    const TermId element = inliner.at(node.operands[0], position);
    inliner.store(inliner.stage.add(
                      {.kind = Term::Kind::Scan, .dtype = node.dtype, .op = scan.op, .operands = {element}}),
                  target, position);
    inliner.stage.strategy = Ordered{};
    keep(std::move(inliner.stage), steps_[id]);
  }

  void fill_scatter(NodeId id, const Placement& target) {
    const Node& node = program_[id];
    const Shape& shape = program_[node.operands[1]].shape;
    Inliner inliner = new_inliner(node);
    const Position position = inliner.add_axes(inliner.stage.inner, shape, count_to(shape.size()));
    const Position destination = inliner.indirect(node, std::span(node.operands).subspan(2), position);
    TermId value = inliner.at(node.operands[1], position);
    if (const auto op = node.as<Scatter>()->combine) {
      const TermId old = inliner.load(node.dtype, target, destination);
      value = inliner.stage.add(
          {.kind = Term::Kind::Apply, .dtype = node.dtype, .op = *op, .operands = {old, value}});
    }
    inliner.store(value, target, destination);
    inliner.stage.strategy = Ordered{};
    keep(std::move(inliner.stage), steps_[id]);
    write(node.operands[0], target, layouts_[id], steps_[id]);
  }

  void add_call(const Node& node, NodeId id) {
    const Call& call = *node.as<Call>();
    Stage stage{.strategy = Packaged{call}, .origins = {call.node}};
    std::vector<std::pair<NodeId, Placement>> copies;
    for (const NodeId input : node.operands) {
      const Node& tensor = program_[input];
      Placement dense{.strides = dense_strides(tensor.shape)};
      const bool is_dense = stored_[input] && !homes_[input] && !tensor.is<State>() &&
                            placement(input).strides == dense.strides;
      dense.buffer = is_dense ? placement(input).buffer
                              : plan_.add({.dtype = tensor.dtype, .elements = product(tensor.shape)});
      if (!is_dense) copies.emplace_back(input, dense);
      stage.add({.kind = Term::Kind::Load, .id = dense.buffer});
    }
    for (const int i : count_to(call.outputs.size())) {
      const auto used = results_.find({id, i});
      const Buffer unused{.dtype = *call.outputs[i].dtype, .elements = product(call.outputs[i].shape)};
      stage.add({.kind = Term::Kind::Store, .id = used == results_.end() ? plan_.add(unused) : used->second});
    }
    plan_.stages.push_back(std::move(stage));
    for (const auto& [input, dense] : copies) write(input, dense, layouts_[input], 0);
  }

  /// Adds the stage that puts each element of the node into `target`.
  void write(NodeId id, const Placement& target, const Layout& layout, const Expr& step,
             bool computes = false) {
    const Node& node = program_[id];
    if (contains(node.shape, 0)) return;
    Inliner inliner = new_inliner(node);
    Stage& stage = inliner.stage;
    const Position position = inliner.add_axes(stage.axes, node.shape, layout);
    const auto put = [&](Inliner& into, const Position& at, const Expr& valid) {
      into.store(computes ? into.compute(id, at, valid) : into.at(id, at, valid), target, at, valid);
    };
    put(inliner, position, 1);
    if (inliner.stack && !inliner.stack->is_regular) {
      Inliner tiled = new_inliner(node);
      const auto tile = unroll_choice(tiled.stage, node.shape, layout, position, inliner.stack->choice);
      for (const TileElement& element : tile.value_or(std::vector<TileElement>()))
        put(tiled, element.position, element.valid);
      if (tiled.stack && tiled.stack->is_regular) return keep(std::move(tiled.stage), step);
      ensure(!stored_[inliner.stack->id], "a stack cannot be unrolled over its own shape");
      stored_[inliner.stack->id] = true;
      return write(id, target, layout, step, computes);
    }
    stage.prune();
    split_divided_axes(stage);
    if (const auto reduction = stage.reduction(); reduction && inliner.contraction) {
      // A product that is seen through a view which mixes its rows and columns cannot be tiled. It gets a
      // buffer.
      if (!is_affine(std::exchange(stage.terms[*reduction].expr, 0))) {
        stored_[*inliner.contraction] = true;
        write(id, target, layout, step, computes);
        return;
      }
    }
    keep(std::move(stage), step);
  }

  Inliner new_inliner(const Node& node) {
    Inliner inliner(program_, users_,
                    [this](NodeId id) { return stored_[id] ? std::optional(placement(id)) : std::nullopt; });
    if (node.origin >= 0) inliner.stage.origins.push_back(node.origin);
    return inliner;
  }

  void keep(Stage stage, const Expr& step) {
    InterruptWatch::poll();
    if (const Atom* index = step.as_atom()) stage.step = Axis{index->id, index->arguments[0]};
    stage.prune();
    if (!stage.reduction() && !stage.is<Ordered>()) stage.inner.clear();
    std::ranges::sort(stage.origins);
    plan_.stages.push_back(std::move(stage));
  }

  /// Moves the stages of each sequential loop down to its last one, past what does not depend on the step.
  void gather_loop_bodies() {
    std::unordered_map<int, std::size_t> stages_left;
    for (const Stage& stage : plan_.stages) {
      if (stage.step) ++stages_left[stage.step->id];
    }
    std::unordered_map<int, std::vector<Stage>> bodies;
    for (Stage& stage : std::exchange(plan_.stages, {})) {
      if (!stage.step) {
        plan_.stages.push_back(std::move(stage));
        continue;
      }
      const int loop = stage.step->id;
      bodies[loop].push_back(std::move(stage));
      if (--stages_left[loop] == 0) std::ranges::move(bodies[loop], std::back_inserter(plan_.stages));
    }
  }

  const Program& program_;
  std::vector<Layout> layouts_;
  std::vector<int> users_;
  std::vector<Expr> steps_;
  std::vector<bool> stored_;
  std::vector<std::optional<Home>> homes_;
  std::vector<std::optional<Placement>> placements_;  ///< Of the stored nodes that some stage has asked for.
  std::map<std::pair<NodeId, int>, BufferId> results_;  ///< By call and output.
  Plan plan_;
};

}  // namespace

Plan lower_to_stages(const Program& program, std::vector<bool> stored, const std::vector<Layout>& layouts) {
  return Lowering(program, std::move(stored), layouts).run();
}

}  // namespace rabbet::schedule
