#include "schedule/unroll.hpp"

#include <utility>

#include "base/algorithm.hpp"
#include "shape/analysis.hpp"

namespace rabbet::schedule {
namespace {

constexpr std::int64_t max_tile_elements = 64;

/// The choice goes round `count` values, one every `spacing` steps along an axis.
struct Period {
  std::int64_t count;
  std::int64_t spacing = 1;
};

std::optional<Period> period_along(const Expr& choice, const Expr& index, const Expr& extent) {
  std::optional<Period> period;
  if (extent.constant()) period = Period{extent.constant_term()};
  for_each_atom(choice, [&](const Atom& atom) {
    if (atom.kind != Atom::Kind::Mod || !atom.arguments[1].constant()) return;
    const Atom* inner = atom.arguments[0].as_atom();
    const bool is_spaced =
        inner != nullptr && inner->kind == Atom::Kind::Div && inner->arguments[1].constant();
    if ((is_spaced ? inner->arguments[0] : atom.arguments[0]) != index) return;
    period = Period{atom.arguments[1].constant_term(), is_spaced ? inner->arguments[1].constant_term() : 1};
  });
  return period;
}

}  // namespace

std::optional<std::vector<TileElement>> unroll_choice(Stage& stage, const Shape& shape, const Layout& layout,
                                                      const Position& plain, const Expr& choice) {
  const auto add_loop = [&](const Expr& extent) {
    return extent == 1 ? 0 : stage.axes.emplace_back(stage.new_axis(extent)).index();
  };
  std::vector<TileElement> tile{{Position(shape.size())}};
  for (const int axis : layout) {
    const Atom* index = plain[axis].as_atom();
    if (index == nullptr || !choice.depends_on(index->id)) {
      const Expr position = add_loop(shape[axis]);
      for (TileElement& element : tile) element.position[axis] = position;
      continue;
    }
    const auto period = period_along(choice, plain[axis], shape[axis]);
    if (!period || period->count > max_tile_elements / std::ssize(tile)) return std::nullopt;
    const Expr start =
        add_loop(ceil_div(shape[axis], period->count * period->spacing)) * period->count * period->spacing;
    const Expr first = start + add_loop(period->spacing);
    for (TileElement element : std::exchange(tile, {})) {
      for (std::int64_t i = 0; i < period->count; ++i) {
        element.position[axis] = first + i * period->spacing;
        tile.push_back({element.position, element.valid && element.position[axis] < shape[axis]});
      }
    }
  }
  return tile;
}

}  // namespace rabbet::schedule
