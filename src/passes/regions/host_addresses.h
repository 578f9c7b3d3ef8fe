// A region works with a device's addresses, but a pointer variable that it sets must end up with
// the host's. The region finds that address by repeating its choices and its arithmetic on the host
// addresses of its roots.

#pragma once

namespace llvm {
class Function;
}

namespace accord::passes {

/// Stands for accord_write, with a pointer for its value.
inline constexpr const char *writePointer = "accord.write_pointer";

/// Replaces the calls of `writePointer`. A pointer that was read from memory is written as it is,
/// so this comes after such reads have become roots.
void writeHostAddresses(llvm::Function &region);

} // namespace accord::passes
