// Calls from scheduled code into the device library.

#pragma once

#include "ir/reduction.h"

namespace accord::targets::gpu {

llvm::CallInst *callLibrary(llvm::IRBuilderBase &builder, llvm::StringRef name, llvm::Type *result,
                            llvm::ArrayRef<llvm::Value *> arguments = {});

/// Describes one field of a reduction as the library's `Column`, and returns its address.
llvm::Value *describeColumn(llvm::IRBuilderBase &builder, const ir::LoopReduction &reduction,
                            const ir::Field &field);

} // namespace accord::targets::gpu
