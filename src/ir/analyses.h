// LLVM's analyses of one function, as it is now. Make a new one after changing the control flow.

#pragma once

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/BasicAliasAnalysis.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/TypeBasedAliasAnalysis.h>
#include <llvm/IR/Dominators.h>

namespace accord::ir {

class Analyses {
  llvm::TargetLibraryInfoImpl libraryFacts;
  llvm::TargetLibraryInfo library;
  llvm::AssumptionCache assumptions;

public:
  explicit Analyses(llvm::Function &function);

  llvm::DominatorTree dominators;
  llvm::LoopInfo loops;
  llvm::ScalarEvolution evolution;

private:
  llvm::BasicAAResult basicAliases;
  llvm::TypeBasedAAResult typeAliases;

public:
  /// Without the scopes of inlined `restrict` parameters, which hold only within one iteration.
  llvm::AAResults aliases;
};

} // namespace accord::ir
