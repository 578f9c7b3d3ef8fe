// Says how each `for` of a compute construct, or of an orphaned `loop`, may run, what is private
// to its steps, and what they reduce.

#pragma once

#include "frontend/builder.h"
#include "frontend/jumps.h"
#include "frontend/sharing.h"
#include "frontend/unit.h"
#include "frontend/uses.h"

namespace accord::frontend {

/// Follows a walk over one function, which calls `enter` and `leave` around each loop.
class LoopNest {
public:
  LoopNest(Unit &unit, const Jumps &jumps) : unit(unit), jumps(jumps) {}

  /// `clauses` are the construct's own `private`, `firstprivate` and `reduction`.
  void enterRegion(const Construct &construct, llvm::ArrayRef<Reference> clauses);
  /// Fills in the region's `results` and `innerCounters`.
  void leaveRegion(RegionUses &uses);
  [[nodiscard]] std::optional<DirectiveName> region() const { return compute; }

  /// Checks a `loop` directive, and remembers it for the loops that it applies to.
  void direct(const Construct &construct);
  /// Whether `loop` gets markers. One that a `goto` or `return` crosses does not: it runs in order.
  [[nodiscard]] bool marks(clang::Stmt *loop) const;
  void enter(clang::Stmt *loop, MarkerBuilder &builder, ir::Directive &directive);
  void leave() { open.pop_back(); }

private:
  /// A `loop` directive, as one of the loops that it joins sees it.
  struct Directed {
    Construct construct;
    std::vector<Reference> clauses;
    /// The next of the joined loops; null for the last.
    clang::Stmt *inner = nullptr;
  };

  /// A variable of a `reduction` clause.
  struct Written {
    Path path;
    Construct construct;
    Reference reference;
  };

  /// The region, or a loop in it.
  struct Level {
    std::vector<Written> written;
    std::vector<Path> privates;
    std::vector<Use> uses;
    bool independent = false;
    unsigned levels = 0;
    int64_t gangDimension = 1;
  };

  [[nodiscard]] ir::LoopMode modeOf(const Directed *directed) const;
  void checkLevels(const Construct &construct);
  void checkJumps(const Construct &construct, llvm::ArrayRef<clang::Stmt *> nest);
  void addPrivates(clang::Stmt *loop, const Directed &directed, MarkerBuilder &builder,
                   ir::Directive &directive);
  void addReductions(const Directed *directed, MarkerBuilder &builder, ir::Directive &directive);
  void noteResult(const Path &path);

  Unit &unit;
  const Jumps &jumps;
  std::optional<DirectiveName> compute;
  std::vector<Level> open;
  std::vector<Path> results;
  std::vector<Path> innerCounters;
  llvm::DenseMap<const clang::Stmt *, std::unique_ptr<Directed>> directives;
};

} // namespace accord::frontend
