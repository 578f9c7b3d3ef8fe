#include "targets/gpu/direction.h"

#include "ir/calls.h"
#include "ir/instructions.h"
#include "ir/kernel.h"
#include "ir/markers.h"
#include "targets/gpu/library_calls.h"

using namespace llvm;

namespace accord::targets::gpu {
namespace {

constexpr StringLiteral question = "accord_is_backwards";

SmallVector<CallInst *> callsIn(Function &function, StringRef name) {
  return ir::allOf<CallInst>(function, [&](CallInst *call) { return ir::isCallTo(*call, name); });
}

bool gainsFromDirection(const image::Kernel &kernel) {
  using image::Kernel;
  const auto is = [&](uint32_t flags) { return (kernel.flags & flags) != 0; };
  if (is(Kernel::Serial | Kernel::Prints))
    return false;
  if (kernel.hasShape())
    return !is(Kernel::Strided | Kernel::Teams);
  return !is(Kernel::Strided) || is(Kernel::Uneven) || (is(Kernel::Teams) && !is(Kernel::Reduces));
}

} // namespace

bool hasRoomForDirection(const image::Kernel &kernel) {
  return kernel.argumentBytes + sizeof(uint64_t) <= abi::mostArgumentBytes;
}

void offerDirection(image::Kernel &kernel) {
  kernel.flags |= gainsFromDirection(kernel) ? image::Kernel::Reversible : 0;
}

Value *askIfBackwards(IRBuilderBase &builder) {
  return callNamed(builder, question, builder.getInt1Ty());
}

void makeReversible(Function &entry, const image::Kernel &kernel) {
  IRBuilder<> builder(entry.getContext());
  builder.SetInsertPointPastAllocas(&entry);
  Value *isBackwards =
      builder.CreateIsNotNull(ir::loadHeader(builder, builder.getInt32Ty(), kernel.argumentBytes));
  const SmallVector<CallInst *> questions = callsIn(entry, question);
  for (CallInst *call : questions) {
    call->replaceAllUsesWith(isBackwards);
    call->eraseFromParent();
  }
  if (!questions.empty())
    return;

  // Turning the slowest axis round is enough. A reduction asks about axes that it does not use.
  const SmallVector<CallInst *> blocks = callsIn(entry, "accord_block_in_grid");
  uint64_t firstTurned = 0;
  if ((kernel.flags & image::Kernel::Reduces) == 0)
    for (const CallInst *call : blocks)
      firstTurned = std::max(firstTurned, ir::constantArgument(*call, 0));
  for (CallInst *call : blocks) {
    if (ir::constantArgument(*call, 0) < firstTurned)
      continue;
    builder.SetInsertPoint(call);
    Value *block = builder.Insert(call->clone());
    Value *count = callNamed(builder, "accord_grid_size", call->getType(), call->getArgOperand(0));
    Value *mirrored = builder.CreateNUWSub(builder.CreateNUWSub(count, builder.getInt32(1)), block);
    call->replaceAllUsesWith(builder.CreateSelect(isBackwards, mirrored, block));
    call->eraseFromParent();
  }
}

} // namespace accord::targets::gpu
