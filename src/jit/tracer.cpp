#include "jit/tracer.hpp"

#include <unordered_set>

#include "base/algorithm.hpp"
#include "jit/extensions.hpp"
#include "jit/host_operators.hpp"
#include "jit/inputs.hpp"
#include "ops/packaged.hpp"
#include "ops/registry.hpp"

namespace rabbet::jit {
namespace {

using graph::ValueId;
using ir::Value;
using Part = Task::Part;

/// The task that takes the graph's outputs.
constexpr std::int32_t last_task = -1;

const graph::Graph& branch_of(const graph::Node& node, Part part) {
  return node.subgraph(part == Part::TakeThen ? "then_branch" : "else_branch");
}

bool has_body(const graph::Node& node) { return node.attributes.contains("body"); }

class Tracer {
 public:
  Tracer(const GraphIndex& graph, const ResumePoint& start, Assumptions& assumptions)
      : graph_(graph), start_(start), assumptions_(assumptions), builder_(assumptions) {}

  Trace run(std::span<const Fixed> fixed) {
    bind_inputs(fixed);
    stack_.push_back({last_task});
    do_next(start_.tasks);
    while (!stack_.empty()) {
      const Task task = stack_.back();
      stack_.pop_back();
      task.part == Part::Rest ? unfold(task) : visit(task);
    }
    waiting_.empty() && host_nodes_.empty() ? leave_graph() : leave_slice();
    ir::Program program = builder_.finish(outputs_);
    exit_.extensions = mark_extensions(program, assumptions_);
    guard_strides(program, assumptions_, input_names_);
    return {std::move(program), std::move(exit_), std::move(input_names_)};
  }

 private:
  void bind_inputs(std::span<const Fixed> fixed) {
    input_names_.resize(assumptions_.guard().inputs.size());
    for (const CarriedInputs& carried : start_.carried) {
      for (const int input : carried.inputs)
        input_names_[input] = fmt::format("(result {} for the {})", input, graph_.describe(carried.node));
    }
    for (const auto& [value, input] : start_.live) {
      input_names_[input] = graph_.name_of(value);
      if (start_.takes_model_inputs)
        require_as_declared(assumptions_, input, graph_.model().values[value].info);
    }
    const std::vector<Value> inputs = map_to_vector(count_to(input_names_.size()), [&](int input) {
      return make_input(builder_, input, fixed.empty() ? Fixed() : fixed[input]);
    });
    for (const auto& [value, input] : start_.live) define(value, inputs[input], /*needed_a_run=*/true);
    for (const CarriedInputs& carried : start_.carried) {
      carried_[carried.node][carried.read] =
          map_to_vector(carried.inputs, [&](int input) { return inputs[input]; });
    }
  }

  void define(ValueId id, Value value, bool needed_a_run) {
    if (id == graph::absent) return;
    values_[id] = value;
    if (needed_a_run) must_be_carried_.insert(id);
  }

  Value lookup(ValueId id) {
    if (id == graph::absent) return {};
    const auto& [info, constant] = graph_.model().values[id];
    if (!constant) return values_.at(id);
    // A built model's constants have no names. They are known by their elements, so that models can share
    // them.
    return builder_.constant(*constant, info.name.empty() ? std::nullopt : std::optional(digest_of(id)));
  }

  std::vector<Value> lookup(const std::vector<ValueId>& ids) {
    return map_to_vector(ids, [&](ValueId id) { return lookup(id); });
  }

  void do_next(const std::vector<Task>& tasks) { stack_.insert(stack_.end(), tasks.rbegin(), tasks.rend()); }

  void unfold(const Task& rest) {
    const Agenda& agenda = *graph_.agenda_with(rest.node);
    const std::vector<Task> tasks = agenda.unfold(rest.node, horizons_[&agenda]);
    if (tasks.front().part != Part::Rest) return do_next(tasks);
    waiting_.push_back(rest);
    unknown_.insert(agenda.last_node().outputs.begin(), agenda.last_node().outputs.end());
  }

  /// The values without which the task cannot start.
  std::vector<ValueId> needs_of(const Task& task) const {
    if (task.node == last_task) return start_.outputs;
    const graph::Node& node = graph_.node(task.node);
    return task.part == Part::Whole ? graph_.needs_of(node) : branch_of(node, task.part).outputs;
  }

  void visit(const Task& task) {
    const std::vector<ValueId> needs = needs_of(task);
    if (std::ranges::any_of(needs, [&](ValueId id) { return unknown_.contains(id); })) return postpone(task);
    for (const ValueId id : needs) {
      const graph::Node* producer = graph_.constant_producer(id);
      if (producer != nullptr && !values_.contains(id))
        return append(stack_, std::array{task, Task{producer->id}});
    }
    if (task.node == last_task) return;

    const graph::Node& node = graph_.node(task.node);
    if (const Agenda* agenda = graph_.agenda_with(node.id))
      horizons_[agenda] = std::max(horizons_[agenda], agenda->horizon_after(node.id));
    builder_.set_origin(node.id);
    try {
      trace_node(node, task.part, needs);
    } catch (ops::NeedsRun& request) {
      carried_[node.id] = std::move(request.carried);
      exit_.reasons.push_back(fmt::format("the {} needs a computed value", graph_.describe(node.id)));
      postpone(task);
    } catch (const Error& error) {
      graph_.blame(node.id, error);
    }
  }

  void postpone(const Task& task) {
    if (task.node == last_task) return;
    waiting_.push_back(task);
    const graph::Node& node = graph_.node(task.node);
    unknown_.insert(node.outputs.begin(), node.outputs.end());
  }

  void trace_node(const graph::Node& node, Part part, const std::vector<ValueId>& needs) {
    if (runs_on_host(node)) {
      check_host_node(node);
      host_nodes_.push_back(&node);
      unknown_.insert(node.outputs.begin(), node.outputs.end());
      exit_.reasons.push_back(fmt::format("the {} runs {}", graph_.describe(node.id),
                                          has_body(node) ? "its body" : "on the host"));
      return;
    }
    const auto carried = carried_.extract(node.id);
    ops::Operation operation(node, builder_, lookup(part == Part::Whole ? graph_.inputs_of(node) : needs),
                             carried ? carried.mapped() : ops::Carried());
    if (is_if(node) && part == Part::Whole) return choose_branch(operation);

    const std::vector<Value> results = is_if(node) ? lookup(needs) : lower(operation);
    if (results.size() != node.outputs.size())
      invalid_model("it has {} outputs, and its branch {}", node.outputs.size(), results.size());
    const bool needed_a_run =
        carried || std::ranges::any_of(needs, [&](ValueId id) { return must_be_carried_.contains(id); });
    for (const int i : count_to(results.size())) define(node.outputs[i], results[i], needed_a_run);
  }

  std::vector<Value> lower(ops::Operation& operation) const {
    return graph_.packages().serves(operation.node()) || ops::needs_string_overload(operation)
               ? ops::lower_packaged(operation, graph_.packages())
               : ops::lower(operation);
  }

  void choose_branch(ops::Operation& operation) {
    const Value condition = operation.input(0);
    if (condition.dtype() != DType::Bool)
      invalid_input("expected a bool condition, not {}", name_of(condition.dtype()));
    assumptions_.require(eq(product(condition.shape()), 1),
                         "expected one condition, not a tensor of shape {}", condition.shape());
    const Part part =
        assumptions_.expect(operation.integers(condition).front()) ? Part::TakeThen : Part::TakeElse;
    const graph::Graph& branch = branch_of(operation.node(), part);
    if (!branch.inputs.empty()) invalid_model("a branch must not have inputs");
    stack_.push_back({operation.node().id, part});
    do_next(graph_.agenda_of(branch).first_tasks());
  }

  /// Makes the value a result of the slice. Inputs count down from -2 until the number of outputs is known.
  int export_value(Value value) {
    if (!value) return -1;
    if (const auto* input = value.node().as<ir::Input>()) return -2 - input->index;
    const auto [entry, is_new] = output_positions_.try_emplace(value.id(), outputs_.size());
    if (is_new) outputs_.push_back(value);
    return entry->second;
  }

  std::vector<int> export_all(const std::vector<ValueId>& ids) {
    return map_to_vector(lookup(ids), [&](Value value) { return export_value(value); });
  }

  void place_inputs(std::vector<int>& positions) const {
    for (int& position : positions) {
      if (position < -1) position = static_cast<int>(outputs_.size()) - 2 - position;
    }
  }

  void leave_graph() {
    exit_.results = export_all(start_.outputs);
    place_inputs(exit_.results);
  }

  void leave_slice() {
    ResumePoint& next = exit_.next.emplace(ResumePoint{.tasks = waiting_, .outputs = start_.outputs});
    std::unordered_map<int, int> next_inputs;
    const auto pass_on = [&](Value value) {
      const auto [entry, is_new] = next_inputs.try_emplace(export_value(value), exit_.results.size());
      if (is_new) {
        exit_.results.push_back(entry->first);
        exit_.fixed.push_back(fixed_part_of(value));
      }
      return entry->second;
    };

    const std::vector<ValueId> needed = still_needed();
    for (const ValueId id : needed) {
      if (values_.contains(id) && (graph_.constant_producer(id) == nullptr || must_be_carried_.contains(id)))
        next.live[id] = pass_on(values_[id]);
    }
    for (const auto& [node, reads] : carried_) {
      for (const auto& [read, values] : reads)
        next.carried.push_back({node, read, map_to_vector(values, pass_on)});
    }
    for (const graph::Node* node : host_nodes_) exit_.host_nodes.push_back(call_of(*node));

    place_inputs(exit_.results);
    auto position = static_cast<int>(outputs_.size() + input_names_.size());
    for (Exit::HostNode& call : exit_.host_nodes) {
      place_inputs(call.inputs);
      place_inputs(call.captures);
      for (const ValueId id : graph_.node(call.node).outputs) {
        if (std::ranges::binary_search(needed, id)) {
          next.live[id] = static_cast<int>(exit_.results.size());
          exit_.results.push_back(position);
          exit_.fixed.emplace_back();
        }
        ++position;
      }
    }
  }

  std::vector<ValueId> still_needed() const {
    std::vector<ValueId> made = map_to_vector(values_, [](const auto& entry) { return entry.first; });
    for (const graph::Node* node : host_nodes_) append(made, node->outputs);
    std::vector<ValueId> needed = start_.outputs;
    for (const Task& task : waiting_) {
      if (task.part == Part::Rest) {
        std::ranges::copy_if(made, std::back_inserter(needed), [&](ValueId id) {
          return graph_.agenda_with(task.node)->is_read_from(task.node, id);
        });
        continue;
      }
      append(needed, needs_of(task));
      if (task.part == Part::Whole) append(needed, graph_.node(task.node).captures);
    }
    std::ranges::sort(needed);
    needed.erase(std::ranges::unique(needed).begin(), needed.end());
    return needed;
  }

  Exit::HostNode call_of(const graph::Node& node) {
    if (!has_body(node)) return {node.id, export_all(node.inputs)};
    const graph::Graph& body = node.subgraph("body");
    const std::vector<ValueId> captures = graph_.passed_captures(node);
    Exit::HostNode loop{node.id, export_all(node.inputs), export_all(captures),
                        graph_.start_of(body, captures)};
    loop.fixed.resize(body.inputs.size());  // What a loop carries may change its size at every step.
    append(loop.fixed, map_to_vector(lookup(captures), fixed_part_of));
    return loop;
  }

  const GraphIndex& graph_;
  const ResumePoint& start_;
  Assumptions& assumptions_;
  ir::Builder builder_;
  std::vector<std::string> input_names_;

  std::vector<Task> stack_;  ///< The next task is the last.
  std::unordered_map<const Agenda*, int> horizons_;
  std::unordered_map<ValueId, Value> values_;
  std::unordered_set<ValueId> unknown_;          ///< Not to be had in this slice.
  std::unordered_set<ValueId> must_be_carried_;  ///< Not to be had again by tracing constants.
  std::map<std::int32_t, ops::Carried> carried_;
  std::vector<Task> waiting_;
  std::vector<const graph::Node*> host_nodes_;

  std::vector<Value> outputs_;
  std::unordered_map<ir::NodeId, int> output_positions_;
  Exit exit_;
};

}  // namespace

Trace trace(const GraphIndex& graph, const ResumePoint& start, std::span<const Fixed> fixed,
            Assumptions& assumptions) {
  return Tracer(graph, start, assumptions).run(fixed);
}

}  // namespace rabbet::jit
