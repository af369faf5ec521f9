#include "schedule/fusion.hpp"

#include <utility>

#include "base/algorithm.hpp"
#include "ir/analysis.hpp"
#include "schedule/stage.hpp"
#include "shape/analysis.hpp"

namespace rabbet::schedule {
namespace {

using namespace ir;

/// Keeps kernels quick to compile, and their values in registers.
constexpr int max_stage_nodes = 96;
/// So few operations on indices and literals cost less than a load.
constexpr int max_free_operations = 6;

/// How a node's elements are asked for.
struct Demand {
  void merge(const Demand& other) {
    if (stage < 0) *this = other;
    shared |= other.shared || stage != other.stage || site != other.site;
    repeated |= other.repeated;
    windowed |= other.windowed;
    bars_reduction |= other.bars_reduction;
    stacked |= other.stacked;
  }

  int stage = -1;
  NodeId site = -1;             ///< The nearest user that changes the position asked for.
  bool shared = false;          ///< From several stages, or at several positions.
  bool repeated = false;        ///< Each element more than once.
  bool windowed = false;        ///< By a convolution, which needs plain strides.
  bool bars_reduction = false;  ///< From within a reduction, or under a condition.
  bool stacked = false;         ///< By a stack, whose operands are meant to be computed together.
};

/// As the views do that cut an image into tiles.
bool takes_steps(const View& view) {
  return std::ranges::any_of(view.index, [](const Expr& index) {
    return std::ranges::any_of(index.monomials(),
                               [](const Monomial& monomial) { return monomial.coefficient != 1; });
  });
}

struct StageLoad {
  int nodes = 0;
  bool has_reduction = false;
};

class Fusion {
 public:
  explicit Fusion(const Program& program)
      : program_(program),
        users_(count_users(program)),
        constant_(find_constants(program)),
        steps_(find_steps(program)),
        demands_(program.nodes.size()),
        stored_(program.nodes.size()) {
    for (const Node& node : program.nodes) {
      index_operations_.push_back(count_index_operations(node));
      is_epilogue_.push_back(continues_reduction(node));
    }
  }

  std::vector<bool> run() {
    for (const NodeId output : program_.outputs) stored_[output] = true;
    for (auto id = static_cast<NodeId>(program_.nodes.size()) - 1; id >= 0; --id) {
      stored_[id] = stored_[id] || must_store(id);
      if (stored_[id]) demands_[id] = new_stage();
      StageLoad& load = stages_[demands_[id].stage];
      load.nodes += demands_[id].stacked ? 0 : 1;
      load.has_reduction |= program_[id].is<Reduce, Contract, Stack>();
      for (const int position : count_to(program_[id].operands.size())) ask_for_operand(id, position);
      if (program_[id].is<Elementwise>()) keep_one_epilogue(program_[id]);
    }
    return stored_;
  }

 private:
  Demand new_stage() {
    stages_.emplace_back();
    return {.stage = static_cast<int>(stages_.size()) - 1};
  }

  /// Past max_free_operations for a node that reads memory.
  int count_index_operations(const Node& node) const {
    if (!node.is<Literal, Formula, Seed, Elementwise, View>()) return max_free_operations + 1;
    int count = node.is<Elementwise>() ? 1 : 0;
    for (const NodeId operand : node.operands) count += index_operations_[operand];
    return std::min(count, max_free_operations + 1);
  }

  bool continues_reduction(const Node& node) const {
    const auto* view = node.as<View>();
    if (view != nullptr ? view->valid != 1 || (repeats(node) && !program_[node.operands[0]].is<Stack>())
                        : !node.is<Elementwise>())
      return node.is<Reduce, Contract, Stack>();
    return std::ranges::any_of(node.operands, [&](NodeId id) { return is_only_epilogue(id); });
  }
  bool is_only_epilogue(NodeId id) const { return is_epilogue_[id] && users_[id] == 1 && !constant_[id]; }

  /// A stage has one reduction. Where two meet, the first is stored with all that can follow it.
  void keep_one_epilogue(const Node& node) {
    NodeId earlier = -1;
    for (const NodeId id : node.operands) {
      if (!is_only_epilogue(id) || id == earlier) continue;
      if (earlier >= 0) stored_[earlier] = true;
      earlier = id;
    }
  }

  bool must_store(NodeId id) {
    const Node& node = program_[id];
    const Demand& demand = demands_[id];
    if (node.is<Input, Constant, Concat, Scan, Scatter, State, History, Call, Result>()) return true;
    if (node.is<Literal, Formula, Seed>()) return false;
    if (demand.stacked && !demand.shared && node.is<Elementwise, Check, View>()) return false;
    if (stages_[demand.stage].nodes >= max_stage_nodes) return true;
    if (const auto* view = node.as<View>()) {
      return demand.windowed && (view->valid != 1 || !std::ranges::all_of(view->index, is_affine));
    }
    if (node.is<Reduce, Contract, Stack>()) {
      return demand.shared || demand.repeated || demand.bars_reduction || stages_[demand.stage].has_reduction;
    }
    if (index_operations_[id] <= max_free_operations || (constant_[id] && widens(node))) return false;
    return demand.repeated ||
           (demand.shared && !(constant_[id] && scales(node)) && !recompute_from_operand(node));
  }

  bool widens(const Node& node) const {
    const auto* elementwise = node.as<Elementwise>();
    return elementwise != nullptr && elementwise->op == Op::Cast &&
           size_of(program_[node.operands[0]].dtype) < size_of(node.dtype);
  }

  bool scales(const Node& node) const {
    const auto* elementwise = node.as<Elementwise>();
    return elementwise != nullptr && elementwise->op == Op::Mul && program_[node.operands[1]].is<View>();
  }

  /// One cheap operation on a tensor that is stored anyway, such as x - mean, costs less than its own buffer.
  bool recompute_from_operand(const Node& node) {
    const auto* elementwise = node.as<Elementwise>();
    if (elementwise == nullptr || !contains(std::array{Op::Add, Op::Sub, Op::Mul, Op::Cast}, elementwise->op))
      return false;
    const NodeId full = node.operands.front();
    const Node& other = program_[node.operands.back()];
    if (node.operands.size() > 1 && !other.is<Literal>() && !repeats(other)) return false;
    if (scales(node) && program_[full].is<View>()) return true;
    if (repeats(program_[full]) || (users_[full] == 1 && !program_[full].is<Input>())) return false;
    stored_[full] = true;
    return true;
  }

  bool repeats(const Node& node) const {
    const auto* view = node.as<View>();
    if (view == nullptr) return false;
    for (const int axis : count_to(node.shape.size())) {
      if (node.shape[axis] != 1 && !uses(view->index, axis)) return true;
    }
    return view->valid == 1 &&
           magnitude(product(node.shape)) > 1.5 * magnitude(product(program_[node.operands[0]].shape));
  }

  void ask_for_operand(NodeId id, int position) {
    const Node& node = program_[id];
    const NodeId operand = node.operands[position];
    Demand demand = demands_[id];
    if (const auto* view = node.as<View>()) {
      demand.site = id;
      const bool overlaps = std::exchange(demand.stacked, false) && takes_steps(*view);
      demand.repeated |= overlaps || (repeats(node) && !program_[operand].is<Stack>());
      demand.bars_reduction |= view->valid != 1;
    } else if (const auto* contract = node.as<Contract>()) {
      const auto& index = position == 0 ? contract->left : contract->right;
      demand.site = id;
      // Arithmetic on a constant is done while it is packed.
      demand.repeated = position == 0 || !constant_[operand];
      demand.windowed =
          std::ranges::any_of(index, [](const Expr& expr) { return expr.monomials().size() > 1; });
      demand.bars_reduction = true;
    } else if (node.is<Stack>()) {
      demand.site = id;
      demand.stacked = true;
    } else if (node.is<Gather>()) {
      demand.repeated |= position == 0;
      demand.bars_reduction = true;
    } else if (node.is<Reduce, Scan>() || (node.is<Scatter>() && position > 0)) {
      demand.site = id;
      demand.bars_reduction = true;
    } else if (node.is<Concat, Scatter, State, History, Call>()) {
      demand = new_stage();
    }
    // What does not change from step to step is computed before the loop.
    demand.repeated |= steps_[id] != 0 && steps_[operand] == 0 && !node.is<State>() && !constant_[operand];
    demands_[operand].merge(demand);
  }

  const Program& program_;
  std::vector<int> users_;
  std::vector<bool> constant_;
  std::vector<Expr> steps_;
  std::vector<int> index_operations_;
  std::vector<bool> is_epilogue_;  ///< Whether the node is a reduction, or could be computed right after one.
  std::vector<Demand> demands_;
  std::vector<StageLoad> stages_;
  std::vector<bool> stored_;
};

}  // namespace

std::vector<bool> choose_stored_nodes(const ir::Program& program) { return Fusion(program).run(); }

}  // namespace rabbet::schedule
