// Gives the C and C++ libraries' printing, failing and allocating functions one form each, which
// every target knows how to run: the Print and Stop markers, malloc and free.

#pragma once

#include "explain/message.h"

namespace llvm {
class CallBase;
class Function;
} // namespace llvm

namespace accord::passes {

/// Returns whether anything changed.
bool lowerLibraryCalls(llvm::Function &function);

/// Whether calls to the function are lowered here, so that its body, if it has one, is not wanted.
bool isLoweredLibraryCall(const llvm::Function &callee);

/// Replaces a call with code that prints the message and ends the program.
void stopProgramAt(llvm::CallBase &call, const explain::Message &message);

} // namespace accord::passes
