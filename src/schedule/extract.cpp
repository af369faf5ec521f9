#include "schedule/extract.hpp"

#include <utility>

#include "base/algorithm.hpp"

namespace rabbet::schedule {

using Kind = Term::Kind;

std::vector<Axis> axes_of(const Stage& stage, TermId term, std::span<const Axis> candidates) {
  std::vector<Axis> axes;
  std::ranges::copy_if(candidates, std::back_inserter(axes),
                       [&](const Axis& axis) -> bool { return stage.dependents_of(axis.id)[term]; });
  return axes;
}

Stage extract(Plan& plan, Stage& stage, TermId term, std::vector<Axis> outer,
              const std::optional<Panels>& panels) {
  Stage filler{.axes = std::move(outer),
               .terms = {stage.terms.begin(), stage.terms.begin() + term + 1},
               .next_id = stage.next_id};
  filler.origins = stage.origins;
  if (stage[term].kind == Kind::Reduce) filler.inner = std::exchange(stage.inner, {});
  for (Term& earlier : filler.terms) {
    if (earlier.kind == Kind::Store) earlier = {};
  }
  Expr offset = flat_index(filler.axes);
  if (panels) {
    const Axis panel = filler.new_axis(ceil_div(panels->columns.extent, panels->width));
    const Axis lane = filler.new_axis(panels->width);
    filler.axes.push_back(panel);
    append(filler.axes, panels->depth);
    filler.axes.push_back(lane);
    if (panels->word) filler.axes.push_back(*panels->word);

    // The last panel is padded with values that nothing uses.
    const Expr column = panel.index() * panels->width + lane.index();
    filler.substitute(Substitution::of_index(panels->columns.id, column));
    for (Term& part : filler.terms) {
      if (part.kind == Kind::Load || part.kind == Kind::Check)
        part.valid = part.valid && column < panels->columns.extent;
    }
    offset = Substitution::of_index(
        panel.id, floor_div(panels->columns.index(), panels->width))(flat_index(filler.axes));
    offset = Substitution::of_index(lane.id, floor_mod(panels->columns.index(), panels->width))(offset);
    std::erase_if(filler.axes, [](const Axis& axis) { return axis.extent == 1; });
  }

  const DType dtype = stage[term].dtype;
  const BufferId buffer = plan.add({.dtype = dtype, .elements = product(extents_of(filler.axes))});
  filler.add({.kind = Kind::Store,
              .dtype = dtype,
              .operands = {term},
              .id = buffer,
              .expr = flat_index(filler.axes)});
  filler.prune();
  stage.terms[term] = {.kind = Kind::Load, .dtype = dtype, .id = buffer, .expr = offset};
  return filler;
}

}  // namespace rabbet::schedule
