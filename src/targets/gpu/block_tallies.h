// Keeps a kernel's tallies in the memory that a block shares.

#pragma once

namespace llvm {
class Function;
}

namespace accord::targets::gpu {

/// For a kernel that is already scheduled, with blocks of abi::maxBlockThreads along x.
void keepTalliesInBlock(llvm::Function &kernel);

} // namespace accord::targets::gpu
