#pragma once

#include "schedule/loop/frame.hpp"

namespace rabbet::loop {

/// A stage's terms at one point of its loops, emitted as they are asked for. A term that is the same in all
/// lanes stays a scalar.
class Terms {
 public:
  Terms(Frame& frame, const Scope& scope, const Lanes& lanes = {});

  Val operator[](schedule::TermId id);
  /// Gives the value of a Reduce or Scan term.
  void set(schedule::TermId id, Val value) { values_[id] = value; }
  void store();
  /// Asks for what lies `ahead` of an access. That happens by itself, except for a tap.
  void prefetch(const schedule::Term& term);

  /// `total` combined with the operand, or the product of the operands, of a Reduce or Scan term.
  Val accumulate(schedule::TermId id, Val total);

 private:
  struct Access {
    Address address;
    int lanes = 1;
    Val mask;
  };

  struct Spaced {
    Address address;
    Val mask;
    std::vector<const schedule::Term*> sharers;  ///< For each place between two lanes, its access or null.
    int phase = 0;
  };

  Val emit(schedule::TermId id);
  Val apply(const schedule::Term& term);
  Val check(schedule::TermId id);
  Val load(const schedule::Term& term);
  std::optional<Spaced> spaced(const schedule::Term& term);
  void store_spaced(const schedule::Term& term, const Spaced& spaced);
  Val value_to_store(const schedule::Term& term);
  void store(const schedule::Term& term);
  Access access(const schedule::Term& term);
  Val active(const schedule::Term& term);

  Frame& frame_;
  Builder& builder_;
  Lanes lanes_;
  Scope first_lane_;
  Scope all_lanes_;
  std::vector<Val> values_;
};

/// Whether it is a load by a window, which reads each element many times.
bool is_tap(const Stage& stage, const schedule::Term& access);

// In registers the 16-bit floats are float32, and a bool is a bit. In memory they are unsigned integers.
DType stored_dtype(DType dtype);
Val from_stored(Val stored, DType dtype);
Val to_stored(Val value, DType dtype);

/// The value of a reduction over nothing.
Val identity(Builder& builder, const schedule::Term& term, int lanes = 1);

}  // namespace rabbet::loop
