#include "schedule/sweeps.hpp"

#include <map>
#include <set>

#include "base/algorithm.hpp"
#include "schedule/axes.hpp"
#include "schedule/reach.hpp"
#include "shape/analysis.hpp"

namespace rabbet::schedule {
namespace {

/// Each band reads them all again.
constexpr double most_weight_bytes = 1 << 20;
/// Each is a few lines further behind than the one before, so with many the strips would be whole buffers.
constexpr std::size_t most_buffers = 12;
/// A smaller buffer stays in the cache anyway.
constexpr double least_bytes = 512 << 10;
/// A row may touch so small a part of its image.
constexpr double least_bands = 8;

bool has_fixed_strides(const Term& access) { return access.bindings.empty() && is_affine(access.expr); }

/// Of one item of the batch, which is often all there is.
double size_of_item(const Expr& size) {
  for (const AtomRef& atom : size.constant() ? std::vector<AtomRef>() : size.monomials().front().factors) {
    const auto item = atom->kind == Atom::Kind::Symbol ? exact_quotient(size, Expr(atom)) : std::nullopt;
    if (item) return typical(*item);
  }
  return typical(size);
}

/// Whether a row touches only a few lines of the buffer.
bool is_thin(const Plan& plan, const Stage& stage, const Footprint& footprint) {
  const auto rough = [](const Expr& size) {
    return static_cast<std::int64_t>(std::min(typical(size), 0x1p28));
  };
  std::vector<Reach::Step> steps;
  for (const Axis& axis : joined(stage.axes, stage.inner))
    steps.push_back({rough(axis.extent), rough(footprint.strides[steps.size()])});
  std::int64_t spread = 0;
  for (const Expr& start : footprint.starts)
    spread = std::max(spread, rough(start - footprint.starts.front()));
  const Reach reach(steps, stage.row_rank, 0, spread);
  return static_cast<double>(reach.end_of(0)) * least_bands <=
         size_of_item(plan.buffers[footprint.buffer].elements);
}

/// What a chain does with the buffers that outlast it.
struct Summary {
  bool is_movable = true;  ///< Its rows can run apart, and between those of other chains.
  double weight_bytes = 0;
  std::set<BufferId> read;
  std::set<BufferId> written;
  std::set<BufferId> scattered;  ///< Those that a row touches far and wide.
};

Summary summarize(const Plan& plan, const Chains& chains, const Chain& chain) {
  Summary summary;
  std::set<BufferId> weights;
  for (const int position : chain.stages) {
    const Stage& stage = plan.stages[position];
    summary.is_movable &= !stage.step && !stage.is<Packaged>() && !stage.is<Ordered>();
    bool touches_large = false;
    for (const Term& term : stage.terms) {
      if (!term.accesses_memory() || chains.scratch_row_bytes[term.id]) continue;
      const Buffer& buffer = plan.buffers[term.id];
      if (buffer.is_constant()) {
        if (weights.insert(term.id).second) summary.weight_bytes += typical(buffer.bytes());
        continue;
      }
      (term.kind == Term::Kind::Load ? summary.read : summary.written).insert(term.id);
      const bool is_large = size_of_item(buffer.bytes()) >= least_bytes;
      if (!is_large || !has_fixed_strides(term)) summary.scattered.insert(term.id);
      touches_large |= is_large;
    }
    if (!touches_large || !summary.is_movable) continue;
    for (const Footprint& footprint : footprints_of(stage)) {
      if (!is_thin(plan, stage, footprint)) summary.scattered.insert(footprint.buffer);
    }
  }
  return summary;
}

bool is_border_for(const Summary& fill, const Summary& rest) {
  const auto is_only_written = [&](BufferId id) {
    return rest.written.contains(id) && !rest.read.contains(id);
  };
  return fill.is_movable && fill.read.empty() && std::ranges::all_of(fill.written, is_only_written);
}

/// Cuts the chains into runs, within which a row needs only a few rows of the chains before it. Gives the run
/// of each.
std::vector<int> cut_into_runs(const std::vector<Summary>& summaries) {
  std::vector<int> runs;
  int run = 0;
  Summary so_far;
  for (const Summary& next : summaries) {
    const bool needs_all = std::ranges::any_of(next.read, [&](BufferId id) {
      return so_far.written.contains(id) && (so_far.scattered.contains(id) || next.scattered.contains(id));
    });
    if (needs_all || so_far.written.size() > most_buffers || !so_far.is_movable || !next.is_movable ||
        so_far.weight_bytes + next.weight_bytes > most_weight_bytes) {
      so_far = {.is_movable = next.is_movable};
      ++run;
      // A border that was filled ahead of the rest of its buffer goes with that.
      for (auto i = std::ssize(runs) - 1; i >= 0 && next.is_movable && is_border_for(summaries[i], next);
           --i) {
        runs[i] = run;
        so_far.scattered.insert(summaries[i].scattered.begin(), summaries[i].scattered.end());
      }
    }
    runs.push_back(run);
    so_far.weight_bytes += next.weight_bytes;
    so_far.written.insert(next.written.begin(), next.written.end());
    so_far.scattered.insert(next.scattered.begin(), next.scattered.end());
  }
  return runs;
}

struct Life {
  int first = 0;  ///< A chain.
  int last = 0;
  bool is_scattered = false;
};

std::map<BufferId, Life> lives_of(const std::vector<Summary>& summaries) {
  std::map<BufferId, Life> lives;
  for (const int chain : count_to(summaries.size())) {
    for (const auto* buffers : {&summaries[chain].read, &summaries[chain].written}) {
      for (const BufferId id : *buffers) {
        Life& life = lives.try_emplace(id, Life{.first = chain}).first->second;
        life.last = chain;
        life.is_scattered |= summaries[chain].scattered.contains(id);
      }
    }
  }
  return lives;
}

}  // namespace

std::vector<Footprint> footprints_of(const Stage& stage) {
  std::vector<Footprint> footprints;
  const std::vector<Axis> axes = joined(stage.axes, stage.inner);
  const auto* tile = std::get_if<Tiled>(&stage.strategy);
  for (const Term& term : stage.terms) {
    if (!term.accesses_memory() || !has_fixed_strides(term)) continue;
    Footprint own{.buffer = term.id, .writes = term.kind == Term::Kind::Store};
    for (const Axis& axis : axes) own.strides.push_back(*stride_along(term.expr, axis.id));
    auto alike = std::ranges::find_if(footprints, [&](const Footprint& other) {
      return other.buffer == own.buffer && other.writes == own.writes && other.strides == own.strides;
    });
    if (alike == footprints.end()) alike = footprints.insert(alike, std::move(own));
    alike->starts.emplace_back(term.expr.constant_term());
    for (const Monomial& monomial : term.expr.monomials()) {
      if (monomial.factors.front()->kind != Atom::Kind::Index) alike->starts.back() += Expr(monomial);
    }
    // The terms that a tile takes at one step have no axis.
    if (tile != nullptr && &term == &stage[stage[*stage.reduction()].operands[0]])
      alike->starts.push_back(alike->starts.back() + (tile->depth - 1));
  }
  return footprints;
}

void form_sweeps(const Plan& plan, Chains& chains) {
  const std::vector<Summary> summaries =
      map_to_vector(chains.list, [&](const Chain& chain) { return summarize(plan, chains, chain); });
  const std::vector<int> runs = cut_into_runs(summaries);

  // A sweep is as long as its strips need, since all else that it touches is alive throughout.
  std::vector<int> last_reader(summaries.size());  // Of the strips that start in a chain.
  for (const auto& [id, life] : lives_of(summaries)) {
    chains.is_strip[id] = plan.buffers[id].kind == Buffer::Kind::Temporary && !life.is_scattered &&
                          life.first < life.last && runs[life.first] == runs[life.last];
    if (chains.is_strip[id]) last_reader[life.first] = std::max(last_reader[life.first], life.last);
  }
  for (int first = 0, chain = 0, last = 0; chain < std::ssize(summaries); ++chain) {
    last = std::max(last, last_reader[chain]);
    if (last > first && last >= chain) chains.list[chain].sweep = first;
    if (last <= chain) first = chain + 1;
  }
}

}  // namespace rabbet::schedule
