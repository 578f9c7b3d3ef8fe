// A pointer that the host could not make a root, such as `rows[i]` in `rows[i][j]`, is read by the
// device from its own copy of the array. The standard has the program attach it. Forgetting to is
// easy, and a device that can reach the host's memory would then work on the wrong copy in silence.

#pragma once

namespace llvm {
class Function;
}

namespace accord::passes {

/// Has the runtime look at the first of the pointers that each such read can give.
void checkAttachments(llvm::Function &region);

} // namespace accord::passes
