#pragma once

#include <span>
#include <unordered_map>

#include "base/error.hpp"
#include "shape/guard.hpp"
#include "shape/substitute.hpp"

namespace rabbet {

/// What a trace has assumed about its inputs. Questions are decided on the call being traced, and each answer
/// that does not follow from what is known already goes into the guard.
class Assumptions {
 public:
  /// Gives a symbol's value in the call being traced.
  using Reader = std::function<std::int64_t(const SymbolSource&)>;

  Assumptions(std::vector<InputForm> inputs, Reader read);
  explicit Assumptions(std::span<const Tensor> inputs);
  Assumptions(const Assumptions&) = delete;
  Assumptions& operator=(const Assumptions&) = delete;

  Expr size(int input, int axis);
  Expr stride(int input, int axis);
  /// An element of an integer or bool input.
  Expr element(int input, std::vector<std::int64_t> position);
  /// Whether, in the call being traced, `element` would pin it. That is not guarded.
  bool is_huge(int input, std::vector<std::int64_t> position);
  /// The bits of an element of any input, guarded to stay as they are.
  std::int64_t pin_element(int input, std::vector<std::int64_t> position);

  /// The value in the call being traced. Code that depends on it is wrong for other calls: use it for
  /// messages and for choices that affect only speed.
  std::int64_t hint(const Expr& expr) const;
  /// Such as "[2, 3]", with the hints.
  std::string describe(std::span<const Expr> shape) const;

  /// Whether the condition holds, in this call and so in every call that passes the guard.
  bool expect(const Expr& condition);
  /// The same, with words to explain the outcome to the user.
  bool expect(const Expr& condition, const std::string& if_true, const std::string& if_false);
  /// Guards on the exact value, so every other value compiles again: for axes and ranks, not for sizes.
  std::int64_t pin(const Expr& expr);

  /// A rule of an operator, which it is the user's error to break. Sizes and shapes in the message print with
  /// their real values.
  template <class... Args>
  void require(const Expr& condition, std::string_view format, const Args&... args) {
    if (!expect(condition)) invalid_input(fmt::runtime(format), printable(args)...);
  }

  /// The expression in its simplest form under the equalities assumed so far.
  Expr resolve(const Expr& expr);
  std::vector<Expr> resolve(std::span<const Expr> exprs);

  const Guard& guard() const { return guard_; }
  const std::vector<std::int64_t>& hints() const { return hints_; }

 private:
  template <class T>
  auto printable(const T& argument) const {
    if constexpr (std::is_same_v<T, Expr>) {
      return hint(argument);
    } else if constexpr (std::is_convertible_v<const T&, std::span<const Expr>>) {
      return describe(argument);
    } else {
      return argument;
    }
  }

  Expr symbol(const SymbolSource& source, Interval range);
  Expr unbounded_element(int input, std::vector<std::int64_t> position);
  void learn(const Expr& fact);
  void learn_zero(const Expr& zero);
  void restart_resolver();

  Reader read_;
  Guard guard_;
  std::vector<std::int64_t> hints_;
  std::unordered_map<Digest, int> symbol_ids_;
  std::unordered_map<Digest, Expr> replacements_;  ///< By atom.
  std::optional<Substitution> resolver_;
  mutable Substitution evaluator_;
};

}  // namespace rabbet
