// Which functions without a body a GPU can run all the same.

#pragma once

#include <llvm/ADT/StringSet.h>

namespace llvm {
class Function;
}

namespace accord::passes {

class DeviceLibrary {
public:
  /// `names` are the functions that the GPU targets link in. Without them, as when only the CPU is
  /// compiled for, everything is provided.
  explicit DeviceLibrary(std::optional<llvm::StringSet<>> names) : names(std::move(names)) {}

  [[nodiscard]] bool provides(const llvm::Function &declaration) const;
  [[nodiscard]] bool isForGpu() const { return names.has_value(); }

private:
  std::optional<llvm::StringSet<>> names;
};

} // namespace accord::passes
