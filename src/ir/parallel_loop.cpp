#include "ir/parallel_loop.h"

#include "ir/markers.h"

#include <llvm/IR/Dominators.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace accord::ir {
namespace {

/// The blocks reached from `start`, unless they return or can be entered from outside `inside`.
std::optional<Blocks> deadEndFrom(BasicBlock *start, const Loop &inside) {
  Blocks reached;
  reached.insert(start);
  for (size_t i = 0; i < reached.size(); ++i) {
    if (isa<ReturnInst>(reached[i]->getTerminator()) || inside.contains(reached[i]))
      return std::nullopt;
    reached.insert_range(successors(reached[i]));
  }
  return reached;
}

SmallVector<LoopReduction> reductionsOf(CallInst *loopMarker) {
  SmallVector<LoopReduction> reductions;
  for (Instruction &instruction : *loopMarker->getParent())
    if (isMarker(&instruction, Marker::Reduction) && instruction.getOperand(0) == loopMarker)
      reductions.emplace_back(cast<CallInst>(&instruction));
  return reductions;
}

} // namespace

std::optional<Induction> Induction::of(PHINode &phi, const Loop &loop) {
  if (phi.getParent() != loop.getHeader() || !loop.getLoopLatch() || !loop.getLoopPreheader())
    return std::nullopt;
  Value *next = phi.getIncomingValueForBlock(loop.getLoopLatch());
  Induction induction{&phi, phi.getIncomingValueForBlock(loop.getLoopPreheader()), nullptr, 1};
  auto *advance = dyn_cast<GetElementPtrInst>(next);
  if (advance && advance->getPointerOperand() == &phi && advance->getNumIndices() == 1) {
    induction.step = advance->getOperand(1);
    induction.scale = static_cast<int64_t>(
        phi.getDataLayout().getTypeAllocSize(advance->getSourceElementType()).getFixedValue());
  } else if (match(next, m_Sub(m_Specific(&phi), m_Value(induction.step)))) {
    induction.scale = -1;
  } else if (!match(next, m_c_Add(m_Specific(&phi), m_Value(induction.step)))) {
    return std::nullopt;
  }
  const bool isScalar = phi.getType()->isIntOrPtrTy();
  return isScalar && loop.isLoopInvariant(induction.step) ? std::optional(induction) : std::nullopt;
}

Value *Induction::valueAt(IRBuilderBase &builder, Value *iteration) const {
  const bool isPointer = phi->getType()->isPointerTy();
  Type *type = isPointer ? builder.getInt64Ty() : phi->getType();
  Value *distance = builder.CreateZExtOrTrunc(iteration, type);
  for (Value *factor : {builder.CreateSExtOrTrunc(step, type),
                        static_cast<Value *>(ConstantInt::getSigned(type, scale))})
    if (!match(factor, m_One()))
      distance = builder.CreateMul(distance, factor);
  return isPointer ? builder.CreatePtrAdd(start, distance) : builder.CreateAdd(start, distance);
}

Blocks blocksOf(const Loop &loop) {
  Blocks blocks;
  blocks.insert_range(loop.blocks());
  Blocks deadEnds;
  for (BasicBlock *block : drop_begin(loop.blocks()))
    for (BasicBlock *successor : successors(block))
      if (std::optional<Blocks> reached = deadEndFrom(successor, loop))
        deadEnds.insert_range(*reached);
  const auto isOnlyFromLoop = [&](BasicBlock *block) {
    return all_of(predecessors(block), [&](BasicBlock *from) {
      return deadEnds.contains(from) || (loop.contains(from) && from != loop.getHeader());
    });
  };
  if (all_of(deadEnds, isOnlyFromLoop))
    blocks.insert_range(deadEnds);
  return blocks;
}

CallInst *ParallelLoop::mark(IRBuilderBase &builder, Value *counter, LoopMode mode,
                             unsigned levels) {
  return createMarker(builder, Marker::Loop,
                      {counter, builder.getInt64(0), builder.getInt32(static_cast<unsigned>(mode)),
                       builder.getInt32(levels),
                       builder.getInt32(static_cast<unsigned>(Role::Thread)), builder.getInt32(0)});
}

void ParallelLoop::runInOrder(CallInst *marker) {
  while (!marker->use_empty())
    LoopReduction(cast<CallInst>(marker->user_back())).dissolve();
  marker->eraseFromParent();
}

std::optional<ParallelLoop> ParallelLoop::of(Loop &loop) {
  for (Instruction &instruction : *loop.getHeader())
    if (isMarker(&instruction, Marker::Loop))
      if (auto *counter = dyn_cast<PHINode>(instruction.getOperand(0));
          counter && counter->getParent() == loop.getHeader())
        return ParallelLoop(&loop, cast<CallInst>(&instruction));
  return std::nullopt;
}

std::optional<ParallelLoop> ParallelLoop::of(CallInst *marker, const LoopInfo &loops) {
  Loop *loop = loops.getLoopFor(marker->getParent());
  std::optional<ParallelLoop> found = loop ? of(*loop) : std::nullopt;
  return found && found->call == marker ? found : std::nullopt;
}

SmallVector<ParallelLoop, 4> ParallelLoop::allIn(const LoopInfo &loops) {
  SmallVector<ParallelLoop> all;
  for (Loop *loop : loops.getLoopsInPreorder())
    if (std::optional<ParallelLoop> parallel = of(*loop))
      all.push_back(*parallel);
  return all;
}

PHINode *ParallelLoop::counter() const { return cast<PHINode>(call->getArgOperand(0)); }
LoopMode ParallelLoop::mode() const { return modeOf(*call); }
unsigned ParallelLoop::levels() const { return constantArgument(*call, 3); }
Role ParallelLoop::role() const { return roleOf(*call); }

void ParallelLoop::setRole(Role role) const {
  call->setArgOperand(4, IRBuilder<>(call).getInt32(static_cast<unsigned>(role)));
}

SmallVector<LoopReduction> ParallelLoop::reductions() const { return reductionsOf(call); }

std::optional<ParallelLoop> ParallelLoop::parent() const {
  for (Loop *outer = natural->getParentLoop(); outer; outer = outer->getParentLoop())
    if (std::optional<ParallelLoop> parallel = of(*outer))
      return parallel;
  return std::nullopt;
}

BasicBlock *ParallelLoop::body() const {
  return call->getParent()->getTerminator()->getSuccessor(0);
}
BasicBlock *ParallelLoop::exit() const {
  return call->getParent()->getTerminator()->getSuccessor(1);
}

Instruction *ParallelLoop::beforeLoop() const {
  return natural->getLoopPreheader()->getTerminator();
}

unsigned ParallelLoop::hints() const { return hintsOf(*call); }

void ParallelLoop::addHints(unsigned flags) const {
  call->setArgOperand(5, IRBuilder<>(call).getInt32(hints() | flags));
}

void ParallelLoop::setTest(Value *test) const {
  auto *branch = cast<BranchInst>(natural->getHeader()->getTerminator());
  Value *old = branch->getCondition();
  branch->setCondition(test);
  RecursivelyDeleteTriviallyDeadInstructions(old);
}

void ParallelLoop::replaceInductions(Value *iteration, bool isSmall) const {
  IRBuilder<> builder(body(), body()->getFirstInsertionPt());
  for (PHINode &phi : make_early_inc_range(natural->getHeader()->phis())) {
    const std::optional<Induction> induction =
        phi.getNumIncomingValues() != 0 ? Induction::of(phi, *natural) : std::nullopt;
    if (&phi == counter() || !induction)
      continue;
    auto *step = dyn_cast<BinaryOperator>(phi.getIncomingValueForBlock(natural->getLoopLatch()));
    Value *value = induction->valueAt(builder, iteration);
    if (auto *sum = dyn_cast<BinaryOperator>(value);
        sum && isSmall && step && match(induction->step, m_One()))
      sum->setHasNoSignedWrap(step->hasNoSignedWrap() && phi.getType()->getIntegerBitWidth() >= 32);
    phi.replaceAllUsesWith(value);
    phi.eraseFromParent();
  }
  counter()->replaceUsesWithIf(iteration, [&](Use &use) {
    auto *user = cast<Instruction>(use.getUser());
    return user->getParent() != natural->getHeader();
  });
}

// A variable that still steps keeps its promise not to overflow, which the vectoriser needs.
// The counter stays apart from it, or LLVM would merge the two and lose that promise.
void ParallelLoop::runRange(Value *first, Value *end) const {
  IRBuilder<> builder(beforeLoop());
  for (PHINode &phi : natural->getHeader()->phis())
    if (const std::optional<Induction> induction = Induction::of(phi, *natural);
        induction && &phi != counter())
      phi.setIncomingValueForBlock(builder.GetInsertBlock(), induction->valueAt(builder, first));
  Value *turns = builder.CreateNUWSub(end, first);

  setTest(builder.getTrue());
  builder.SetInsertPoint(body()->getFirstInsertionPt());
  Value *iteration = builder.CreateNUWAdd(first, counter());
  counter()->replaceUsesWithIf(
      iteration, [&](Use &use) { return use.getUser() != iteration && use.getUser() != call; });
  builder.SetInsertPoint(natural->getLoopLatch()->getTerminator());
  counter()->setIncomingValueForBlock(builder.GetInsertBlock(),
                                      builder.CreateNUWAdd(counter(), builder.getInt64(1)));
  builder.SetInsertPoint(natural->getHeader()->getTerminator());
  setTest(builder.CreateICmpULT(counter(), turns));
}

void ParallelLoop::runInGroups(Value *first, Value *end, Value *size, Value *place) const {
  BasicBlock *latch = natural->getLoopLatch();
  setTest(ConstantInt::getTrue(call->getContext()));
  IRBuilder<> builder(natural->getHeader()->getTerminator());
  Value *start = builder.CreateNUWAdd(first, counter());
  Value *iteration = builder.CreateNUWAdd(start, place);
  replaceInductions(iteration, /*isSmall=*/false);
  setTest(builder.CreateICmpULT(start, end));

  BasicBlock *next = latch->splitBasicBlock(latch->getTerminator());
  builder.SetInsertPoint(next->getTerminator());
  counter()->setIncomingValueForBlock(next, builder.CreateNUWAdd(counter(), size));
  BasicBlock *guard = body();
  BasicBlock *work = guard->splitBasicBlock(guard->getFirstInsertionPt());
  guard->getTerminator()->eraseFromParent();
  builder.SetInsertPoint(guard);
  builder.CreateCondBr(builder.CreateICmpULT(iteration, end), work, next);
}

// The loop counts its own turns, since LLVM unrolls only a loop whose length it can work out.
void ParallelLoop::runStrided(Value *first, Value *end, Value *stride, unsigned unrolling) const {
  IRBuilder<> builder(beforeLoop());
  Type *type = (hints() & hasSmallCount) != 0 ? builder.getInt32Ty() : builder.getInt64Ty();
  Value *one = ConstantInt::get(type, 1);
  Value *isEntered = builder.CreateICmpULT(first, end);
  first = builder.CreateTrunc(first, type);
  stride = builder.CreateTrunc(stride, type);
  Value *span = builder.CreateSub(builder.CreateSub(builder.CreateTrunc(end, type), first), one);
  Value *turns =
      builder.CreateSelect(isEntered, builder.CreateAdd(builder.CreateUDiv(span, stride), one),
                           ConstantInt::get(type, 0));

  BasicBlock *header = natural->getHeader();
  BasicBlock *latch = natural->getLoopLatch();
  setTest(builder.getTrue());
  builder.SetInsertPoint(header, header->begin());
  PHINode *iteration = builder.CreatePHI(type, 2, "iteration");
  PHINode *left = builder.CreatePHI(type, 2, "turns");
  builder.SetInsertPoint(header->getTerminator());
  replaceInductions(builder.CreateZExt(iteration, builder.getInt64Ty()), /*isSmall=*/false);
  setTest(builder.CreateIsNotNull(left));
  builder.SetInsertPoint(latch->getTerminator());
  iteration->addIncoming(first, natural->getLoopPreheader());
  iteration->addIncoming(builder.CreateAdd(iteration, stride), latch);
  left->addIncoming(turns, natural->getLoopPreheader());
  left->addIncoming(builder.CreateNUWSub(left, one), latch);

  constexpr size_t unrolledSize = 320;
  size_t size = 0;
  for (const BasicBlock *block : natural->blocks())
    size += block->size();
  unrolling = std::min<size_t>(unrolling, std::bit_floor(unrolledSize / size));
  if (natural->isInnermost() && unrolling > 1 && hasUnrollTransformation(natural) == TM_Unspecified)
    askToUnroll(*latch->getTerminator(), unrolling);
}

void ParallelLoop::runOneIteration(Value *iteration, Value *end) const {
  BasicBlock *header = natural->getHeader();
  BasicBlock *latch = natural->getLoopLatch();
  IRBuilder<> builder(header->getTerminator());
  setTest(end ? builder.CreateICmpULT(iteration, end) : builder.getTrue());
  replaceInductions(iteration, /*isSmall=*/!end);
  header->removePredecessor(latch, /*KeepOneInputPHIs=*/true);
  latch->getTerminator()->replaceSuccessorWith(header, exit());
  latch->getTerminator()->setMetadata(LLVMContext::MD_loop, nullptr);
}

void askToUnroll(Instruction &latch, unsigned count) {
  LLVMContext &context = latch.getContext();
  MDNode *request =
      MDNode::get(context, {MDString::get(context, "llvm.loop.unroll.count"),
                            ConstantAsMetadata::get(IRBuilder<>(context).getInt32(count))});
  latch.setMetadata(LLVMContext::MD_loop,
                    makePostTransformationMetadata(context, latch.getMetadata(LLVMContext::MD_loop),
                                                   {}, request));
}

void withLoopOf(CallInst *marker, function_ref<void(const ParallelLoop &)> use) {
  const DominatorTree dominators(*marker->getFunction());
  const LoopInfo loops(dominators);
  const std::optional<ParallelLoop> loop = ParallelLoop::of(marker, loops);
  if (!loop)
    report_fatal_error("a parallel loop has lost its shape");
  use(*loop);
}

LoopMode modeOf(const CallInst &marker) {
  return static_cast<LoopMode>(constantArgument(marker, 2));
}

unsigned hintsOf(const CallInst &marker) { return constantArgument(marker, 5); }

Role roleOf(const CallInst &marker) { return static_cast<Role>(constantArgument(marker, 4)); }

} // namespace accord::ir
