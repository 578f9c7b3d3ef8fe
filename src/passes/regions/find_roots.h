// Completes a region's roots once its calls are inlined: the globals that it turns out to use.

#pragma once

namespace llvm {
class Function;
class GlobalValue;
class Use;
} // namespace llvm

namespace accord::passes {

/// The global that an operand mentions, if only the host has it: a variable, the address of a
/// function, or a table of such addresses. Other constants are copied into device code.
const llvm::GlobalValue *hostGlobalIn(const llvm::Use &operand);

void makeGlobalsRoots(llvm::Function &region);

/// A function's address keeps its host value, so kernels get it as an argument. This must come
/// after the last simplification, which would undo it.
void passFunctionAddresses(llvm::Function &region);

} // namespace accord::passes
