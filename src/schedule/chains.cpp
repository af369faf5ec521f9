#include "schedule/chains.hpp"

#include "base/algorithm.hpp"
#include "base/memory.hpp"
#include "shape/analysis.hpp"

namespace rabbet::schedule {
namespace {

/// Whether row r of the stage touches only the r-th of as many equal parts of the buffer. It is enough that
/// the offset is r times the part's size plus a rest that ignores the row: the first and the last row are in
/// bounds, so the rest lies within a part.
bool stays_in_its_row(const Plan& plan, const Stage& stage, const Term& access) {
  if (stage.row_rank == 0) return true;
  const auto row_size = exact_quotient(plan.buffers[access.id].elements, stage.rows());
  if (!row_size || access.valid != 1 || !access.bindings.empty()) return false;
  const Expr rest = access.expr - flat_index(stage.row_axes()) * *row_size;
  return std::ranges::none_of(stage.row_axes(), [&](const Axis& axis) { return rest.depends_on(axis.id); });
}

/// Hardware prefetchers lose track of many interleaved streams, and of those that pause between tiles.
Expr prefetch_distance(const Stage& stage, const Term& access) {
  const auto* tile = std::get_if<Tiled>(&stage.strategy);
  const auto* nest = std::get_if<Vectorized>(&stage.strategy);
  // An epilogue goes down the rows of one panel, and a window those of a few vectors.
  if (stage.row_rank == 0 || (tile == nullptr && (nest == nullptr || !nest->spans_lines))) return page_bytes;
  const int rows = 2 * (tile != nullptr ? tile->rows : nest->row_unroll);
  return max(
      stride_along(access.expr, stage.row_axes().back().id).value_or(0) * (rows * size_of(access.dtype)),
      page_bytes);
}

/// A stage may cut each row of its chain into a few of its own: one for each head, tap or product.
bool are_parts_of(const Expr& parts, const Expr& rows) {
  constexpr std::int64_t max_parts = 64;
  if (parts == rows) return true;
  const auto count = rows == 1 ? std::nullopt : exact_quotient(parts, rows);
  return count && Interval{1, max_parts}.contains(count->constant().value_or(0));
}

/// The rows that the chain would have with the stage in it.
std::optional<Expr> common_rows(const Chain& chain, const Stage& stage) {
  if (are_parts_of(stage.rows(), chain.rows)) return chain.rows;
  const bool follows_its_copy = chain.stages.size() == 1 && stage.is<Tiled>();
  return follows_its_copy && are_parts_of(chain.rows, stage.rows()) ? std::optional(stage.rows())
                                                                    : std::nullopt;
}

struct Traffic {
  int last_writer = -1;         ///< A chain.
  bool written_by_rows = true;  ///< In that chain.
  bool is_private = true;       ///< So far, to that chain.
};

}  // namespace

Chains form_chains(const Plan& plan) {
  std::vector<Chain> chains;
  std::vector<Traffic> traffic(plan.buffers.size());
  for (const int position : count_to(plan.stages.size())) {
    const Stage& stage = plan.stages[position];
    // Other stages write other parts of a buffer, but an ordered one may overwrite theirs.
    const auto reads = [&](const Term& term) {
      return term.kind == Term::Kind::Load || (term.kind == Term::Kind::Store && stage.is<Ordered>());
    };
    int chain = -1;
    for (const Term& term : stage.terms) {
      if (reads(term)) chain = std::max(chain, traffic[term.id].last_writer);
    }
    const auto allows_joining = [&](const Term& term) {
      return !reads(term) || traffic[term.id].last_writer != chain ||
             (traffic[term.id].written_by_rows && stays_in_its_row(plan, stage, term));
    };
    const auto loop_of = [](const std::optional<Axis>& step) { return step ? step->id : -1; };
    if (chain < 0 || stage.is<Packaged>() || plan.stages[chains[chain].stages.front()].is<Packaged>() ||
        !common_rows(chains[chain], stage) || loop_of(chains[chain].step) != loop_of(stage.step) ||
        !std::ranges::all_of(stage.terms, allows_joining)) {
      chain = static_cast<int>(chains.size());
      chains.push_back({.rows = stage.rows(), .step = stage.step});
    }
    chains[chain].rows = *common_rows(chains[chain], stage);
    chains[chain].stages.push_back(position);

    for (const Term& term : stage.terms) {
      if (!term.accesses_memory()) continue;
      Traffic& buffer = traffic[term.id];
      const bool is_first_write = term.kind == Term::Kind::Store && buffer.last_writer < 0;
      buffer.is_private &= is_first_write || buffer.last_writer == chain;
      if (term.kind == Term::Kind::Load || chain < buffer.last_writer) continue;
      buffer.written_by_rows =
          (buffer.written_by_rows || chain > buffer.last_writer) && stays_in_its_row(plan, stage, term);
      buffer.last_writer = chain;
    }
  }

  Chains result{.scratch_row_bytes = std::vector<std::optional<Expr>>(plan.buffers.size()),
                .is_strip = std::vector<bool>(plan.buffers.size())};
  for (const BufferId id : count_to(plan.buffers.size())) {
    const Traffic& use = traffic[id];
    if (plan.buffers[id].kind != Buffer::Kind::Temporary || use.last_writer < 0 || !use.is_private ||
        !use.written_by_rows)
      continue;
    result.scratch_row_bytes[id] = exact_quotient(plan.buffers[id].bytes(), chains[use.last_writer].rows);
  }
  result.list = std::move(chains);
  return result;
}

void mark_streams(Plan& plan, const Chains& chains) {
  for (const Chain& chain : chains.list) {
    std::vector<BufferId> touched;
    for (const int position : chain.stages) {
      Stage& stage = plan.stages[position];
      if (stage.rows() == 1) continue;
      const std::vector<BufferId> in_cache = touched;

      for (Term& term : stage.terms) {
        if (!term.accesses_memory() || plan.buffers[term.id].is_constant() ||
            chains.scratch_row_bytes[term.id])
          continue;
        if (term.ahead == 0 && !contains(in_cache, term.id)) term.ahead = prefetch_distance(stage, term);
        intern(touched, term.id);
      }
    }
  }
}

}  // namespace rabbet::schedule
