// What scheduled code asks of the GPU: calls into the device library, and shared memory.

#pragma once

#include "ir/calls.h"
#include "ir/reduction.h"

namespace accord::targets::gpu {

using ir::callNamed;

/// An array that the threads of a block share.
llvm::GlobalVariable *createBlockArray(llvm::Module &module, llvm::Type *element, uint64_t count);

/// Describes one field of a reduction as the library's `Column`, and returns its address.
llvm::Value *describeColumn(llvm::IRBuilderBase &builder, const ir::LoopReduction &reduction,
                            const ir::Field &field);

} // namespace accord::targets::gpu
