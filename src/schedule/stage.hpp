#pragma once

// A stage is one loop nest that writes one buffer. Tensors and views are gone here: what is left is scalar
// terms, and offsets into flat memory that are expressions of the loop indices.

#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "ir/program.hpp"

namespace rabbet::schedule {

using BufferId = int;
using TermId = int;

struct Buffer {
  enum class Kind : std::uint8_t {
    Input,
    Output,
    Temporary,
    Source,  ///< A constant of the model, as it came.
    Weight,  ///< Computed from constants once, and kept by the model.
  };

  bool is_constant() const { return kind == Kind::Source || kind == Kind::Weight; }
  Expr bytes() const { return elements * size_of(dtype); }

  Kind kind = Kind::Temporary;
  DType dtype = DType::F32;
  Expr elements;
  int index = 0;  ///< Of an input or output.
  Digest key;     ///< Of a constant: equal keys mean equal contents.
  Tensor source;
};

struct Axis {
  Expr index() const { return Expr::index(id, extent); }

  int id = 0;
  Expr extent;
};

struct Term {
  enum class Kind : std::uint8_t {
    Literal,      ///< `number`.
    Formula,      ///< `expr`, as an int64 or a bool.
    Seed,         ///< Of the stream `number`.
    Apply,        ///< `op` on the operands.
    MultiplyAdd,  ///< With one rounding.
    Check,        ///< As ir::Check, where `valid` holds. `expr` is the detail.
    Bind,         ///< Gives the operand's value to the index `id`, so that data can be part of an offset.
    Load,         ///< From the buffer `id` at the offset `expr`, where `valid` holds.
    Store,        ///< Of the operand, likewise.
    Reduce,       ///< `op` over the inner axes: of the operand, or of the product of two.
    Scan,         ///< `op` over the steps of the inner axis so far.
  };

  bool pairs() const { return summing == ir::Summing::InPairs; }
  bool accesses_memory() const { return kind == Kind::Load || kind == Kind::Store; }

  Kind kind = Kind::Literal;
  DType dtype = DType::F32;
  ir::Op op = ir::Op::Add;
  std::vector<TermId> operands;
  std::vector<TermId> bindings;  ///< The Bind terms of the indices in its expressions.
  int id = 0;
  Expr expr;
  Expr valid = 1;
  ir::Number number;
  std::string message;
  bool redoes = false;
  ir::Summing summing = ir::Summing::Plain;
  Expr ahead;  ///< Of an access to what is likely not in the cache: how many bytes further on to prefetch.
};

/// Vectors run along the last axis, or along the last inner axis.
struct Vectorized {
  int lanes = 1;
  bool along_inner = false;
  bool is_window = false;    ///< The inner axes are few and constant: a filter's taps.
  bool spans_lines = false;  ///< The window covers several lines of an image, and the vectors its channels.
  bool is_long = false;      ///< The last inner axis is summed in blocks, to keep the error small.
  bool transposes =
      false;  ///< Some loads are dense along the last row axis, and are turned a square at a time.
  bool runs_once = false;  ///< It makes a weight, so its compile time counts for more than its speed.
  int row_unroll = 1;
  int vector_unroll = 1;
};

/// A sum of products in register tiles. The axes are: batches, rows of the left factor, more batches, and the
/// columns of the right factor, which are taken a panel at a time.
struct Tiled {
  /// How the right factor gets to the tile.
  enum class Right : std::uint8_t {
    Strided,     ///< Each row of a panel is dense, and is read where it is.
    Packed,      ///< Each panel is dense.
    PackedLate,  ///< A part of a panel at a time is computed into the first-level cache.
  };

  /// For one row and so many vectors: the time of their loads, or the latency of a multiply-add.
  static double cycles_of_a_lone_term(int vectors) { return std::max(0.6 * (vectors + 1), 4.0); }

  bool pairs() const { return summing == ir::Summing::InPairs; }
  bool skips_zeros() const { return summing == ir::Summing::PastZeros; }
  std::int64_t panel() const { return std::int64_t{lanes} * vectors / lanes_per_column; }
  /// The elements from one row of sums to the next, which is whole vectors.
  std::int64_t sums_stride() const { return (panel() + lanes - 1) / lanes * lanes; }

  int lanes = 1;
  int vectors = 1;
  int rows = 1;
  int outer_batch_rank = 0;
  ir::Summing summing = ir::Summing::Plain;
  /// The terms of the sum that a step takes: a word of each factor, three to pair, or many to sift for zeros.
  int depth = 1;

  /// Columns that would not fill their vectors get several lanes each, one for each term of a step.
  int lanes_per_column = 1;
  Right right = Right::Strided;
  bool prefetches_weights = false;  ///< Otherwise the rows that come next.
};

/// One element at a time, with the inner axes in order.
struct Ordered {};

/// No loops of ours. The terms only name the buffers: a load for each input, and then a store for each
/// output.
struct Packaged {
  ir::Call call;
};

struct Stage {
  const Term& operator[](TermId id) const { return terms[id]; }
  template <class Strategy>
  bool is() const {
    return std::holds_alternative<Strategy>(strategy);
  }
  const Term& store() const { return terms.back(); }
  /// The Reduce term, of which there is at most one.
  std::optional<TermId> reduction() const;
  /// Of a sum of products.
  const Term& right_factor() const { return terms[terms[*reduction()].operands[1]]; }

  /// Appends the term, and finds its bindings.
  TermId add(Term term);
  Axis new_axis(const Expr& extent) { return {next_id++, extent}; }

  /// For each term, whether it is this one or is needed for it.
  std::vector<bool> needed_for(TermId id) const;
  /// For each term, whether its value depends on the index.
  std::vector<bool> dependents_of(int index_id) const;
  void for_each_expr(const std::function<void(Expr&)>& visit);
  void substitute(Substitution substitution);
  /// Drops the terms that no store needs.
  void prune();

  std::span<const Axis> row_axes() const { return std::span(axes).first(row_rank); }
  /// A launch covers a range of rows and a range of columns. Each column stands for several elements.
  Expr rows() const;
  Expr columns() const;

  std::vector<Axis> axes;   ///< Those whose steps are independent, outermost first.
  std::vector<Axis> inner;  ///< Those that are reduced, or must run in order.
  std::vector<Term> terms;  ///< Operands first. The last is a store, and all stores go to one buffer.
  int next_id = 0;
  int row_rank = 0;  ///< How many of the axes make up the rows.
  std::variant<Vectorized, Tiled, Ordered, Packaged> strategy;
  std::optional<Axis> step;  ///< Of the sequential loop that it is in.
  std::vector<int> origins;  ///< The user's nodes that it computes.
};

/// A slice as stages, in an order in which they can run.
struct Plan {
  BufferId add(Buffer buffer);

  std::vector<Buffer> buffers;
  std::vector<Stage> stages;
  std::vector<Stage> setup;  ///< Those that compute weights.
};

Shape extents_of(std::span<const Axis> axes);
/// The row-major offset of the axes' indices.
Expr flat_index(std::span<const Axis> axes);

/// A rough size, in which everything unknown is some hundreds. Choices rest on this and not on the sizes of
/// the call being traced, so that the same graph always gets the same code, and the same bits.
double magnitude(const Expr& expr);
/// Unlike a magnitude, it keeps the proportions between sizes that were divided by different strides.
double typical(const Expr& size);

std::string to_string(const Stage& stage);
std::string to_string(const Plan& plan);

}  // namespace rabbet::schedule
