#include "passes/regions/device_library.h"

#include "ir/maths.h"
#include "passes/regions/lower_library_calls.h"

#include <llvm/IR/Function.h>

using namespace llvm;

namespace accord::passes {

bool DeviceLibrary::provides(const Function &declaration) const {
  const StringRef name = declaration.getName();
  if (!names)
    return true;
  if (declaration.isIntrinsic())
    return !declaration.isTargetIntrinsic() && !name.starts_with("llvm.va_");
  return names->contains(name) || name.starts_with("accord") || name == "acc_on_device" ||
         ir::mathsFunctionOf(declaration) || isLoweredLibraryCall(declaration);
}

} // namespace accord::passes
