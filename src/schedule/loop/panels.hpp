#pragma once

// The work that a tiled product does on a panel of its columns, before and after the tile routine.

#include "schedule/loop/parts.hpp"
#include "schedule/loop/row_table.hpp"

namespace rabbet::loop {

/// A product's columns, cut into panels.
struct Panel {
  /// Has the stage speak of panels and lanes, in place of columns.
  explicit Panel(Stage& stage);

  /// The lanes that have a column in the current panel.
  Axis columns() const;

  Expr all_columns;
  Axis number;
  Axis lane;
};

/// Computes a part of the panel's right factor into the first-level cache. Returns its address, as
/// [run][step][lane].
Val pack_part(Frame& frame, const Scope& scope, const Panel& panel, const Parts& parts);

/// Computes and stores all that follows from the sums of a tile, which has these rows of the table.
void emit_epilogue(Frame& frame, const Scope& scope, const Panel& panel, const RowTable& table, Range rows,
                   Val sums);

}  // namespace rabbet::loop
