#include "passes/directives/site.h"

#include "ir/calls.h"
#include "ir/markers.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ReplaceConstant.h>

using namespace llvm;

namespace accord::passes {
namespace {

bool isThreadLocalAddress(const Value *value) {
  const auto *call = dyn_cast<IntrinsicInst>(value);
  return call && call->getIntrinsicID() == Intrinsic::threadlocal_address;
}

bool isStepToAddress(const Value *value) {
  return isa<LoadInst, GetElementPtrInst, CastInst, BinaryOperator>(value);
}

/// Clang writes the same expression the same way each time, so two addresses of one variable are
/// the same chain of loads and arithmetic from the same values.
bool isSameAddress(const Value *left, const Value *right) {
  if (left == right)
    return true;
  const auto *a = dyn_cast<Instruction>(left);
  const auto *b = dyn_cast<Instruction>(right);
  if (!a || !b || !(isStepToAddress(a) || isThreadLocalAddress(a)) ||
      !a->isSameOperationAs(b, Instruction::CompareIgnoringAlignment))
    return false;
  return std::ranges::equal(a->operand_values(), b->operand_values(), isSameAddress);
}

/// The offset that a load or store reaches through `use`, if that is plain.
std::optional<int64_t> accessedOffset(const Use &use) {
  const auto isAccess = [](const Use &pointer) {
    return getLoadStorePointerOperand(pointer.getUser()) == pointer.get();
  };
  if (isAccess(use))
    return 0;
  const auto *element = dyn_cast<GetElementPtrInst>(use.getUser());
  APInt offset(64, 0);
  if (element && all_of(element->uses(), isAccess) &&
      element->accumulateConstantOffset(element->getDataLayout(), offset))
    return offset.getSExtValue();
  return std::nullopt;
}

bool liesOutside(const Use &use, Extent extent) {
  const auto *first = dyn_cast<ConstantInt>(extent.offset);
  const auto *bytes = dyn_cast<ConstantInt>(extent.bytes);
  const std::optional<int64_t> offset = accessedOffset(use);
  return first && bytes && !bytes->isZero() && offset &&
         (*offset < first->getSExtValue() ||
          *offset >= first->getSExtValue() + bytes->getSExtValue());
}

/// Turns the constant expressions that hold `globals` into instructions, each next to its one user.
/// LLVM would share them within a block, even between the two sides of a construct's edge.
void exposeUses(ArrayRef<Constant *> globals, Function &function) {
  const DenseSet<Instruction *> old(from_range, make_pointer_range(instructions(function)));
  if (!convertUsersOfConstantsToInstructions(globals, &function))
    return;
  const auto shared = filter_to_vector(make_pointer_range(instructions(function)),
                                       [&](Instruction *each) { return !old.contains(each); });
  for (Instruction *step : reverse(shared)) {
    while (!step->use_empty()) {
      Use &use = *step->use_begin();
      Instruction *own = step->clone();
      if (auto *phi = dyn_cast<PHINode>(use.getUser())) {
        own->insertBefore(phi->getIncomingBlock(use)->getTerminator()->getIterator());
        phi->setIncomingValueForBlock(own->getParent(), own);
      } else {
        own->insertBefore(cast<Instruction>(use.getUser())->getIterator());
        use.set(own);
      }
    }
    step->eraseFromParent();
  }
}

} // namespace

Site::Site(CallInst *begin, const ir::Directives &directives)
    : marker(begin), description(&directives.table.at(ir::constantArgument(*begin, 0))) {}

SmallVector<Site, 4> Site::allIn(Function &function, const ir::Directives &directives) {
  SmallVector<Site> sites;
  for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&function))
    for (Instruction &instruction : *block)
      if (ir::isCallTo(instruction, ir::beginMarker))
        sites.emplace_back(cast<CallInst>(&instruction), directives);

  // A global hidden in a constant expression is a use that `redirect` would not see.
  SmallSetVector<Constant *, 8> globals;
  for (const Site &site : sites)
    for (Value *operand : site.marker->args())
      if (auto *global = dyn_cast<GlobalVariable>(getUnderlyingObject(operand)))
        globals.insert(global);
  if (!globals.empty())
    exposeUses(globals.getArrayRef(), function);
  return sites;
}

bool Site::isCompute() const {
  using enum ir::DirectiveKind;
  return is_contained({Parallel, Kernels, Serial}, description->kind);
}

bool Site::owns(const Instruction &instruction, StringRef markerName) const {
  return ir::isCallTo(instruction, markerName) &&
         instruction.getOperand(0) == marker->getOperand(0);
}

Extent Site::extentOf(IRBuilderBase &builder, const ir::Object &object) const {
  if (object.sections.empty())
    return {builder.getInt64(0), (*this)[object.bytes]};
  const ir::Section &outer = object.sections.front();
  Value *stride = (*this)[outer.stride];
  return {builder.CreateMul((*this)[outer.lower], stride),
          builder.CreateMul((*this)[outer.length], stride)};
}

Value *Site::baseOf(const ir::Object &object) const {
  // `&a[0]` is not a step on the way to `a[i]`.
  Value *base = (*this)[object.base];
  while (auto *element = dyn_cast<GetElementPtrInst>(base)) {
    const bool isMember =
        element->getNumIndices() > 1 && element->getSourceElementType()->isStructTy();
    if (isMember || !element->hasAllZeroIndices())
      break;
    base = element->getPointerOperand();
  }
  return base;
}

std::optional<Statement> Site::isolate() const {
  Statement statement;
  BasicBlock *before = marker->getParent();
  statement.blocks.insert(before->splitBasicBlock(marker->getNextNode(), "statement"));
  for (size_t i = 0; i < statement.blocks.size(); ++i) {
    BasicBlock *block = statement.blocks[i];
    auto end = find_if(*block, [&](Instruction &each) { return owns(each, ir::endMarker); });
    if (end != block->end()) {
      statement.end = cast<CallInst>(&*end);
      block->splitBasicBlock(end, "statement.end");
    } else if (auto *invoke = dyn_cast<InvokeInst>(block->getTerminator())) {
      statement.blocks.insert(invoke->getNormalDest());
    } else if (block == before || isa<ReturnInst>(block->getTerminator())) {
      return std::nullopt;
    } else {
      statement.blocks.insert_range(successors(block));
    }
  }
  return statement;
}

bool canRedirect(const Value *address) {
  if (isStepToAddress(address))
    return all_of(cast<Instruction>(address)->operand_values(), canRedirect);
  return !isa<CallBase>(address) || isThreadLocalAddress(address) || ir::isAnyMarker(address);
}

void redirect(const ir::Blocks &blocks, Value *address, Value *replacement,
              std::optional<Extent> extent) {
  SmallVector<Use *> uses;
  for (BasicBlock *block : blocks)
    for (Instruction &instruction : *block)
      for (Use &use : instruction.operands())
        if (use->getType() == address->getType() && isSameAddress(use, address) &&
            !isa<LifetimeIntrinsic>(instruction) && !(extent && liesOutside(use, *extent)))
          uses.push_back(&use);
  for (Use *use : uses)
    use->set(replacement);
}

std::pair<AllocaInst *, Value *> createCopy(IRBuilderBase &builder, Extent extent, StringRef name) {
  auto *bytes = dyn_cast<ConstantInt>(extent.bytes);
  AllocaInst *copy =
      bytes ? builder.CreateAlloca(ArrayType::get(builder.getInt8Ty(), bytes->getZExtValue()))
            : builder.CreateAlloca(builder.getInt8Ty(), extent.bytes);
  copy->setName(name);
  copy->setAlignment(Align(16));
  auto *offset = dyn_cast<ConstantInt>(extent.offset);
  if (offset && offset->isZero())
    return {copy, copy};
  return {copy, builder.CreatePtrAdd(copy, builder.CreateNeg(extent.offset))};
}

SmallVector<Function *> functionsWithDirectives(Module &module) {
  SmallPtrSet<Function *, 16> callers;
  if (Function *begin = module.getFunction(ir::beginMarker))
    for (User *call : begin->users())
      callers.insert(cast<Instruction>(call)->getFunction());
  SmallVector<Function *> functions;
  for (Function &function : module)
    if (callers.contains(&function))
      functions.push_back(&function);
  return functions;
}

void eraseDirectiveMarkers(Module &module) {
  for (const char *name : {ir::beginMarker, ir::endMarker, ir::iterateMarker}) {
    Function *marker = module.getFunction(name);
    if (!marker)
      continue;
    while (!marker->use_empty())
      cast<Instruction>(marker->user_back())->eraseFromParent();
    marker->eraseFromParent();
  }
}

} // namespace accord::passes
