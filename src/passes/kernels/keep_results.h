// Spares the GPU from standing idle while the host waits for a reduction's result.
//
// If later loops need the result, it stays on the device. Each of them reads it, and repeats the
// arithmetic that it wants done on it, as in a solver's `alpha = rr / pq`. If the host needs it
// only after another loop, it reads it there, and so can launch that loop first.

#pragma once

namespace llvm {
class Function;
}

namespace accord::passes {

/// The loops must be mapped. Returns whether any wait is spared or put off.
bool keepResultsOnDevice(llvm::Function &region);

} // namespace accord::passes
