#include "targets/cpu/thread_tallies.h"

#include "ir/kernel.h"
#include "ir/reduction.h"
#include "targets/tallies.h"

using namespace llvm;

namespace accord::targets::cpu {

bool keepTalliesInThread(Function &kernel) {
  constexpr uint64_t mostKept = 4096;
  const auto tallies = findTallies(kernel);
  for (const Tally &tally : tallies) {
    const uint64_t kept = std::min(tally.reach, mostKept);
    IRBuilder<> builder(&kernel.getEntryBlock().front());
    AllocaInst *own = builder.CreateAlloca(ArrayType::get(tally.type, kept));
    builder.SetInsertPointPastAllocas(&kernel);
    builder.CreateMemSet(own, builder.getInt8(0), kept * tally.bytes(), own->getAlign());

    tally.redirect(kept, [&](IRBuilderBase &at, Value *index, Value *amount) {
      Value *counter = at.CreateInBoundsGEP(tally.type, own, index);
      at.CreateStore(tally.createSum(at, at.CreateLoad(tally.type, counter), amount), counter);
    });

    builder.SetInsertPoint(ir::returnOf(kernel));
    Value *index = ir::emitLoop(builder, builder.getInt64(kept));
    tally.emitFlush(
        builder, index,
        builder.CreateLoad(tally.type, builder.CreateInBoundsGEP(tally.type, own, index)));
  }
  return !tallies.empty();
}

} // namespace accord::targets::cpu
