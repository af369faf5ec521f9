#pragma once

// The manager of executor plug-ins. Unlike operators they have state, so a process has each plug-in once.

#include "packages/elf_file.hpp"
#include "packages/implementation.hpp"
#include "rabbet/executor.h"
#include "rabbet/options.hpp"

namespace rabbet::packages {

struct Executor {
  /// For an operator of its manifest that is no collective.
  const Implementation& declaration_of(std::string_view name) const;

  std::string package;
  Digest build;
  RabbetExecutor table;
  std::vector<Implementation> operators;
};

/// One user's claim on the process's plug-ins. When the last has gone, they are finalised in the reverse
/// order of their loading, and closed.
class ExecutorClaim {
 public:
  ExecutorClaim();
  ExecutorClaim(const ExecutorClaim&) = delete;
  ExecutorClaim& operator=(const ExecutorClaim&) = delete;
  ~ExecutorClaim();

  /// Loads and initialises the library, unless some user already has. A failure leaves nothing behind.
  const Executor& load(std::string_view name, const std::string& package,
                       const std::filesystem::path& library, const Manifest& manifest,
                       const ExecutorOptions& options) const;

 private:
  struct Manager;

  Manager& manager_;
};

/// Tells executors of one call of a model, which has failed unless `succeed` is reached.
class ExecutorTurn {
 public:
  explicit ExecutorTurn(std::span<const Executor* const> executors);
  ExecutorTurn(const ExecutorTurn&) = delete;
  ExecutorTurn& operator=(const ExecutorTurn&) = delete;
  ~ExecutorTurn() { leave(); }

  void succeed() { has_failed_ = false; }

 private:
  void leave() const;

  std::span<const Executor* const> entered_;
  bool has_failed_ = true;
};

}  // namespace rabbet::packages
