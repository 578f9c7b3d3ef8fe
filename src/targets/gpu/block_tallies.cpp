#include "targets/gpu/block_tallies.h"

#include "image/abi.h"
#include "ir/kernel.h"
#include "ir/reduction.h"
#include "targets/gpu/library_calls.h"
#include "targets/tallies.h"

#include <llvm/IR/Module.h>

using namespace llvm;

namespace accord::targets::gpu {
namespace {

constexpr uint64_t sharedBytes = 32768;
/// Shared memory has 32 banks. With a copy of each counter in every bank, a warp never collides.
constexpr uint64_t mostCopies = 32;

void keepInBlock(const Tally &tally, uint64_t bytes, Instruction *start, Instruction *end) {
  const uint64_t room = bytes / tally.bytes();
  const uint64_t kept = std::min(std::bit_ceil(std::min(tally.reach, room)), room);
  const uint64_t rounds = divideCeil(kept, abi::maxBlockThreads);
  const uint64_t copies = std::min(room / (rounds * abi::maxBlockThreads), mostCopies);
  GlobalVariable *memory =
      createBlockArray(*start->getModule(), tally.type, rounds * abi::maxBlockThreads * copies);
  IRBuilder<> builder(start);
  Value *thread = builder.CreateZExt(
      callNamed(builder, "accord_thread_in_block", builder.getInt32Ty(), builder.getInt32(0)),
      builder.getInt64Ty());
  const auto forOwnShare = [&](uint64_t count) {
    Value *round = ir::emitLoop(builder, builder.getInt64(count));
    return builder.CreateAdd(builder.CreateMul(round, builder.getInt64(abi::maxBlockThreads)),
                             thread);
  };
  const auto copyOf = [&](IRBuilderBase &at, Value *index, Value *copy) {
    return at.CreateInBoundsGEP(
        tally.type, memory,
        at.CreateAdd(at.CreateMul(index, at.getInt64(copies)), at.CreateAnd(copy, copies - 1)));
  };

  Value *cleared = forOwnShare(rounds * copies);
  builder.CreateStore(Constant::getNullValue(tally.type),
                      builder.CreateInBoundsGEP(tally.type, memory, cleared));
  builder.SetInsertPoint(start);
  callNamed(builder, "accord_block_barrier", builder.getVoidTy());

  tally.redirect(kept, [&](IRBuilderBase &at, Value *index, Value *amount) {
    tally.emitAtomicAddition(at, copyOf(at, index, thread), amount);
  });

  builder.SetInsertPoint(end);
  callNamed(builder, "accord_block_barrier", builder.getVoidTy());
  Value *index = forOwnShare(rounds);
  Value *total = Constant::getNullValue(tally.type);
  for (uint64_t copy = 0; copy < copies; ++copy)
    total = tally.createSum(
        builder, total,
        builder.CreateLoad(
            tally.type, copyOf(builder, index, builder.CreateAdd(thread, builder.getInt64(copy)))));
  tally.emitFlush(builder, index, total);
}

} // namespace

void keepTalliesInBlock(Function &kernel) {
  const SmallVector<Tally, 1> tallies = findTallies(kernel);
  Instruction *start = kernel.getEntryBlock().getTerminator();
  Instruction *end = ir::returnOf(kernel);
  for (const Tally &tally : tallies)
    keepInBlock(tally, std::bit_floor(sharedBytes / tallies.size()), start, end);
}

} // namespace accord::targets::gpu
