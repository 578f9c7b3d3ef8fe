#include "passes/directives/outline_regions.h"

#include "ir/markers.h"
#include "ir/outline.h"
#include "ir/pointer_names.h"
#include "passes/directives/host_variables.h"
#include "passes/directives/lower_data_directives.h"
#include "passes/runtime_calls.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace accord::passes {
namespace {

using ir::Root;

/// Afterwards the statement's blocks have one way in, and no exception leaves them.
void detachFromHost(Statement &statement) {
  for (BasicBlock *block : statement.blocks)
    if (auto *invoke = dyn_cast<InvokeInst>(block->getTerminator()))
      changeToCall(invoke);
  Function &host = *statement.blocks.front()->getParent();
  EliminateUnreachableBlocks(host, nullptr, /*KeepOneInputPHIs=*/true);

  // Clang shares one trap or `unreachable` block among all of a function's statements.
  const auto isInside = [&](Use &use) {
    return statement.blocks.contains(cast<Instruction>(use.getUser())->getParent());
  };
  for (BasicBlock *block : to_vector(drop_begin(statement.blocks))) {
    if (all_of(block->uses(), isInside))
      continue;
    ValueToValueMapTy copies;
    BasicBlock *copy = CloneBasicBlock(block, copies, "", &host);
    remapInstructionsInBlocks({copy}, copies);
    block->replaceUsesWithIf(copy, [&](Use &use) { return !isInside(use); });
  }
}

Type *scalarTypeOf(const ir::Variable &variable, IRBuilderBase &builder, Value *bytes) {
  const auto *size = dyn_cast<ConstantInt>(bytes);
  if (variable.shape == ir::Shape::Pointer)
    return builder.getPtrTy();
  if (variable.shape == ir::Shape::Aggregate || !size || size->getZExtValue() > 8)
    return nullptr;
  if (variable.shape == ir::Shape::Float && size->getZExtValue() >= 4)
    return size->equalsInt(4) ? builder.getFloatTy() : builder.getDoubleTy();
  return builder.getIntNTy(8 * size->getZExtValue());
}

class Outliner {
public:
  Outliner(const Site &site, Statement statement)
      : site(site), statement(std::move(statement)), host(site.begin()),
        setup(this->statement.blocks.front()->splitBasicBlockBefore(
            this->statement.blocks.front()->begin(), "region")),
        prologue(setup->getTerminator()), body(setup->getTerminator()) {
    prologue.SetCurrentDebugLocation(site.begin()->getDebugLoc());
    body.SetCurrentDebugLocation(site.begin()->getDebugLoc());
  }

  void run(const HostFacts &facts, ir::Reporter &reporter) {
    Value *region = enterConstruct(site);
    prologue.SetInsertPoint(ir::createMarker(body, ir::Marker::Prologue, {region, body.getTrue()}));
    for (const ir::Variable *variable : membersFirst()) {
      if (canRedirect(site.baseOf(variable->object)))
        bringIn(*variable, facts.lookup(variable));
      else
        reporter.report(site.directive().location,
                        explain::message(explain::Id::CannotPrivatize, variable->object.name));
    }
    adoptLocals();
    CallInst *call = extract();

    IRBuilder<> after(call->getNextNode());
    after.SetCurrentDebugLocation(site.begin()->getDebugLoc());
    leaveRunning(after, region);
    // The statement ends the program, but not before the device has come to it.
    if (!statement.end)
      callRuntime(after, "acc_wait_all", after.getVoidTy(), {});

    if (const std::optional<ir::Operand> gangs = site.directive().gangs; gangs && runsPerGang) {
      after.SetInsertPoint(call);
      ir::emitLoop(after, site[*gangs]);
      call->moveBefore(after.GetInsertPoint());
    }
  }

  /// The statement has no loop to share among gangs, so each of them runs all of it.
  bool runsPerGang = false;

private:
  /// `this->x` must be found before `this` is replaced.
  [[nodiscard]] SmallVector<const ir::Variable *> membersFirst() const {
    const auto depthOf = [&](const ir::Variable *variable) {
      unsigned depth = 0;
      for (Value *step = site.baseOf(variable->object); isa<LoadInst, GetElementPtrInst>(step);
           step = cast<Instruction>(step)->getOperand(0))
        ++depth;
      return depth;
    };
    auto variables = to_vector(make_pointer_range(site.directive().variables));
    sort(variables,
         [&](auto *a, auto *b) { return std::pair(depthOf(b), a) < std::pair(depthOf(a), b); });
    return variables;
  }

  void bringIn(const ir::Variable &variable, unsigned flags) {
    const ir::Object &object = variable.object;
    Value *address = site.baseOf(object);
    const Extent extent = site.extentOf(host, object);
    flags |= (variable.inDataClause ? Root::InDataClause : 0) |
             (variable.devicePointer ? Root::OnDevice : 0);
    const bool mustBePresent = site.directive().defaultPresent && !variable.isReduced;
    const auto createRoot = [&](Value *start, Value *bytes, unsigned rootFlags) {
      const Root root = Root::create(prologue, start, bytes, rootFlags, object.name);
      ir::namePointersIn(root, variable.pointers);
      return root.address();
    };

    if (variable.sharing == ir::Sharing::Shared) {
      const bool isAggregate = variable.shape == ir::Shape::Aggregate;
      const auto *size = dyn_cast<ConstantInt>(extent.bytes);
      flags |= (object.sections.empty() && !(size && size->isZero()) ? Root::Variable : 0) |
               (isAggregate ? 0 : Root::Scalar) |
               (isAggregate && mustBePresent ? Root::MustBePresent : 0);
      redirect(statement.blocks, address, createRoot(address, extent.bytes, flags));
      return;
    }

    auto [copy, base] = createCopy(body, extent, object.name);
    redirect(statement.blocks, address, base, extent);
    if (variable.sharing == ir::Sharing::Private)
      return;
    if (Type *type = scalarTypeOf(variable, host, extent.bytes)) {
      Value *value = host.CreateLoad(type, address, object.name);
      if (type->isPointerTy()) {
        flags = (flags & (Root::InDataClause | Root::OnDevice)) |
                (variable.restricted ? Root::Restricted : 0) |
                (mustBePresent ? Root::MustBePresent : 0);
        value = createRoot(value, nullptr, flags);
      }
      body.CreateStore(value, copy);
      return;
    }
    Value *first = createRoot(host.CreatePtrAdd(address, extent.offset), extent.bytes,
                              Root::Variable | Root::Snapshot);
    body.CreateMemCpy(copy, copy->getAlign(), first, Align(1), extent.bytes);
  }

  /// Stack memory that the statement still uses was declared in it, or is one of Clang's own slots.
  void adoptLocals() {
    const auto isInside = [&](Use &use) {
      return statement.blocks.contains(cast<Instruction>(use.getUser())->getParent());
    };
    // The loads through which a variable was reached are dead now, and must not look like uses.
    for (BasicBlock *block : statement.blocks)
      for (Instruction &instruction : make_early_inc_range(reverse(*block)))
        if (isa<LoadInst, GetElementPtrInst>(instruction) &&
            isInstructionTriviallyDead(&instruction))
          instruction.eraseFromParent();

    SmallSetVector<AllocaInst *, 16> locals;
    for (BasicBlock *block : statement.blocks)
      for (Instruction &instruction : *block)
        for (Value *operand : instruction.operand_values())
          if (auto *local = dyn_cast<AllocaInst>(operand); local && local->isStaticAlloca())
            locals.insert(local);
    for (AllocaInst *local : locals) {
      if (all_of(local->uses(), isInside))
        local->moveBefore(setup->begin());
      else
        local->replaceUsesWithIf(body.Insert(local->clone()), isInside);
    }
  }

  CallInst *extract() {
    SmallVector<BasicBlock *> blocks = {setup};
    append_range(blocks, statement.blocks);
    CallInst *call = outlineAsRegion(blocks, site.directive().function);
    if (site.directive().kind == ir::DirectiveKind::Serial)
      call->getCalledFunction()->addFnAttr(ir::serialAttribute);
    return call;
  }

  const Site &site;
  Statement statement;
  IRBuilder<> host;
  BasicBlock *setup;
  IRBuilder<> prologue;
  IRBuilder<> body;
};

/// Whether a program could count the gangs that run the statement, and no loop shares them.
bool countsGangs(const Site &site, const Statement &statement, const ir::Directives &directives) {
  bool isCounted = !site.directive().reductions.empty();
  for (BasicBlock *block : statement.blocks)
    for (Instruction &instruction : *block) {
      isCounted |= instruction.isAtomic();
      auto *call = dyn_cast<CallInst>(&instruction);
      Function *callee = call ? call->getCalledFunction() : nullptr;
      if (!callee)
        continue;
      if (callee->hasFnAttribute(ir::routineAttribute))
        return false;
      isCounted |= callee->getName() == "printf";
      if (callee->getName() != ir::beginMarker)
        continue;
      const ir::Directive &loop = Site(call, directives).directive();
      if ((loop.levels & ir::Gang) != 0 || (loop.levels == 0 && loop.mode <= ir::LoopMode::Auto))
        return false;
    }
  return isCounted && site.directive().kind == ir::DirectiveKind::Parallel;
}

} // namespace

CallInst *outlineAsRegion(ArrayRef<BasicBlock *> blocks, StringRef function) {
  CallInst *call = ir::outline(blocks, "region").call;
  Function *region = call->getCalledFunction();
  region->addFnAttr(ir::regionAttribute, function);
  region->removeFnAttr(Attribute::OptimizeNone);
  region->removeFnAttr(Attribute::AlwaysInline);
  region->removeFnAttr(Attribute::NoReturn);
  region->setPersonalityFn(nullptr);
  call->setDoesNotThrow();
  return call;
}

void leaveRunning(IRBuilderBase &builder, Value *region) {
  Value *handle = createStackSlot(builder, builder.getPtrTy());
  builder.CreateStore(region, handle);
  callRuntime(builder, "accord_leave_running", builder.getVoidTy(), {handle});
}

void outlineRegions(Function &function, const ir::Directives &directives, ir::Reporter &reporter) {
  SmallVector<Site> sites = Site::allIn(function, directives);
  erase_if(sites, [](const Site &site) { return !site.isCompute(); });
  SmallVector<Statement> statements;
  for (const Site &site : sites) {
    std::optional<Statement> statement = site.isolate();
    if (!statement)
      report_fatal_error("a jump leaves a compute construct");
    statements.push_back(std::move(*statement));
  }
  const HostFacts facts = studyHostVariables(sites, statements);

  // A construct in a handler that only an earlier construct could reach disappears with it.
  const auto starts = map_to_vector(sites, [](const Site &site) { return WeakVH(site.begin()); });
  for (auto [site, start] : zip(sites, starts)) {
    std::optional<Statement> statement = start ? site.isolate() : std::nullopt;
    if (!statement)
      continue;
    detachFromHost(*statement);
    const bool runsPerGang = countsGangs(site, *statement, directives);
    Outliner outliner(site, std::move(*statement));
    outliner.runsPerGang = runsPerGang;
    outliner.run(facts, reporter);
    site.begin()->eraseFromParent();
  }
}

} // namespace accord::passes
