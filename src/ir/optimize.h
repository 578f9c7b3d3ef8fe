// Runs LLVM's own passes, named as `opt -passes=` names them.

#pragma once

#include <llvm/ADT/StringRef.h>

namespace llvm {
class Function;
class Module;
class TargetMachine;
} // namespace llvm

namespace accord::ir {

void runPasses(llvm::Function &function, llvm::StringRef passes);
void runPasses(llvm::Module &module, llvm::StringRef passes, llvm::TargetMachine *machine);

/// Tidies a region without reshaping its loops: each keeps its test at the top, and gets a
/// preheader, one latch and exits of its own.
void simplify(llvm::Function &function);

/// Removes values that nothing needs, cycles of them too. Unlike LLVM's ADCE, it keeps every block.
void removeDeadCode(llvm::Function &function);

} // namespace accord::ir
