#include "passes/regions/join_regions.h"

#include "ir/analyses.h"
#include "ir/calls.h"
#include "ir/instructions.h"
#include "ir/parallel_loop.h"
#include "ir/source.h"
#include "passes/directives/host_variables.h"
#include "passes/directives/outline_regions.h"
#include "passes/regions/find_stretches.h"
#include "passes/regions/merge_prologues.h"
#include "passes/runtime_calls.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace accord::passes {
namespace {

using ir::Root;

/// Runs through a stretch of the host's code, and writes what it does in two places: what the host
/// can know beforehand in one block, and the rest in the block that becomes the joined region.
class Joiner {
public:
  Joiner(ArrayRef<Instruction *> code, const Values &variables)
      : code(code), variables(variables), function(*code.front()->getFunction()), ahead(newBlock()),
        inside(newBlock()) {
    for (IRBuilder<> *builder : {&ahead, &inside})
      builder->SetCurrentDebugLocation(code.back()->getDebugLoc());
  }

  ~Joiner() {
    if (!isKept)
      DeleteDeadBlocks(blocks);
    if (!isKept && joined)
      joined->eraseFromParent();
  }

  /// Returns false if the code cannot be split so.
  bool translate() {
    const SmallPtrSet<const User *, 32> members(from_range, code);
    const bool succeeds = all_of(code, [&](Instruction *instruction) {
      return all_of(instruction->users(), [&](User *user) { return members.contains(user); }) &&
             translate(*instruction);
    });
    ahead.SetInsertPoint(ahead.CreateUnreachable());
    inside.SetInsertPoint(inside.CreateUnreachable());
    return succeeds;
  }

  std::optional<JoinedRegion> build() {
    BasicBlock *original = SplitBlock(code.front()->getParent(), code.front());
    BasicBlock *after = SplitBlock(code.back()->getParent(), code.back()->getNextNode());
    Records records(ahead, sizeof(void *), directives.size());
    for (auto [index, directive] : enumerate(directives))
      records.set(0, directive, index);
    Value *handle = callRuntime(
        ahead, "accord_join", ahead.getPtrTy(),
        {records.address(), ahead.getInt64(directives.size()), ahead.getInt64(hasResults ? 1 : 0)});
    for (Use *use : handles)
      use->set(handle);

    IRBuilder<> done(newBlock());
    for (auto [variable, value] : current) {
      if (!isReadFrom(after, *variable))
        continue;
      if (isKnownAhead(value))
        done.CreateStore(value, variable);
      else
        callRuntime(inside, "accord_write", inside.getVoidTy(),
                    {handle, variable, bytesOf(value->getType()), toBits(inside, value)});
    }
    done.CreateBr(after);
    outline(handle, done.GetInsertBlock(), original);
    JoinedRegion region{joined, Assumption(/*isAllowed=*/true)};
    region.assumption.use();
    return mergePrologues(*joined, region.assumption) ? std::optional(region) : std::nullopt;
  }

  [[nodiscard]] bool readsAhead() const { return !readAhead.empty(); }

  void keep(ir::Reporter &reporter) {
    isKept = true;
    BasicBlock *original = code.front()->getParent();
    for (BasicBlock *before : to_vector(predecessors(original)))
      if (!is_contained(blocks, before))
        before->getTerminator()->replaceSuccessorWith(original, blocks.front());
    reporter.report(
        ir::locationOf(**find_if(code, [](Value *each) { return regionCalledBy(*each); })),
        explain::message(explain::Id::ConstructsAreJoined, directives.size()));
    // The joined path would miss these.
    SmallSetVector<AllocaInst *, 8> scoped;
    for (Instruction *instruction : code)
      if (instruction->isLifetimeStartOrEnd())
        scoped.insert(cast<AllocaInst>(instruction->getOperand(0)));
    for (AllocaInst *variable : scoped)
      ir::eraseLifetimeMarkers(*variable);
  }

private:
  BasicBlock *newBlock() {
    return blocks.emplace_back(BasicBlock::Create(function.getContext(), "joined", &function));
  }

  Value *bytesOf(Type *type) {
    return inside.getInt64(function.getDataLayout().getTypeStoreSize(type));
  }

  Value *copyOf(Value *value) const { return copies.lookup_or(value, value); }

  bool isKnownAhead(const Value *value) const {
    const auto *instruction = dyn_cast<Instruction>(value);
    return !instruction || instruction->getParent() != inside.GetInsertBlock();
  }

  /// Equal values become one, so that the regions' bounds and arrays are seen to be the same.
  Value *computeAhead(Instruction *instruction) {
    for (Instruction &earlier : *ahead.GetInsertBlock())
      if (earlier.isIdenticalTo(instruction) && !instruction->mayWriteToMemory()) {
        instruction->deleteValue();
        return &earlier;
      }
    return ahead.Insert(instruction);
  }

  Value *valueOf(AllocaInst &variable) {
    if (Value *value = current.lookup(&variable))
      return value;
    return computeAhead(new LoadInst(variable.getAllocatedType(), &variable, "",
                                     /*isVolatile=*/false, variable.getAlign()));
  }

  bool translate(Instruction &instruction) {
    auto *store = dyn_cast<StoreInst>(&instruction);
    Value *address = getLoadStorePointerOperand(&instruction);
    if (instruction.isLifetimeStartOrEnd())
      return isa<AllocaInst>(instruction.getOperand(0));
    if (ir::isCallTo(instruction, "accord_leave_running") || (store && savesHandle(*store)))
      return true;
    if (ir::isCallTo(instruction, "accord_enter")) {
      directives.push_back(instruction.getOperand(0));
      return any_of(instruction.users(), [](User *user) { return regionCalledBy(*user); });
    }
    if (regionCalledBy(instruction))
      return translateRegion(cast<CallInst>(instruction));
    if (variables.contains(address)) {
      if (store)
        current[cast<AllocaInst>(address)] = copyOf(store->getValueOperand());
      else
        copies[&instruction] = valueOf(*cast<AllocaInst>(address));
      return true;
    }
    const bool isKnown = all_of(instruction.operand_values(),
                                [&](Value *each) { return isKnownAhead(copyOf(each)); });
    if (!isKnown && !suitsDevice(instruction))
      return false;
    Instruction *copy = instruction.clone();
    for (Use &operand : copy->operands())
      operand = copyOf(operand);
    if (isa<LoadInst>(instruction))
      readAhead.insert({copyOf(address), instruction.getType()});
    copies[&instruction] = isKnown ? computeAhead(copy) : inside.Insert(copy);
    return true;
  }

  static bool suitsDevice(const Instruction &instruction) {
    const auto *call = dyn_cast<IntrinsicInst>(&instruction);
    return fitsInWord(instruction.getType()) && !instruction.getType()->isPointerTy() &&
           (call ? is_contained({Intrinsic::fmuladd, Intrinsic::fabs, Intrinsic::sqrt},
                                call->getIntrinsicID())
                 : isa<BinaryOperator, UnaryOperator, CastInst, CmpInst, SelectInst>(instruction));
  }

  /// A plain variable that the region shares with the host becomes the joined region's own.
  bool translateRegion(CallInst &call) {
    auto *copy = inside.Insert(cast<CallInst>(call.clone()));
    for (auto [argument, parameter] : zip(copy->args(), call.getCalledFunction()->args())) {
      auto *variable = variables.contains(argument) ? cast<AllocaInst>(argument) : nullptr;
      if (ir::isCallTo(*argument, "accord_enter")) {
        handles.push_back(&argument);
      } else if (!variable) {
        argument = copyOf(argument);
      } else if (Type *type = variable->getAllocatedType(); type->isPointerTy()) {
        if (current.contains(variable))
          return false;
      } else {
        argument = new AllocaInst(type, 0, "", inside.GetInsertBlock()->begin());
        IRBuilder<>(copy).CreateStore(valueOf(*variable), argument);
        if (any_of(parameter.users(),
                   [](User *root) { return !all_of(root->users(), IsaPred<LoadInst>); })) {
          current[variable] = inside.CreateLoad(type, argument);
          hasResults = true;
        }
      }
    }
    return true;
  }

  void outline(Value *handle, BasicBlock *done, BasicBlock *original) {
    BasicBlock *body = inside.GetInsertBlock();
    ReplaceInstWithInst(body->getTerminator(),
                        BranchInst::Create(done, original, inside.getTrue()));
    ReplaceInstWithInst(ahead.GetInsertBlock()->getTerminator(),
                        BranchInst::Create(body, original, ahead.CreateIsNotNull(handle)));
    const StringRef name = regionCalledBy(*handles.front()->getUser())
                               ->getFnAttribute(ir::regionAttribute)
                               .getValueAsString();
    inside.SetInsertPoint(body->getFirstNonPHIOrDbgOrAlloca());
    for (auto [address, type] : readAhead)
      Root::create(inside, address, bytesOf(type), Root::Variable, "");
    ir::createMarker(inside, ir::Marker::Prologue, {handle, inside.getTrue()});

    CallInst *call = outlineAsRegion({body}, name);
    joined = call->getCalledFunction();
    *find(blocks, body) = call->getParent();
    for (BasicBlock &block : *joined)
      if (isa<ReturnInst>(block.getTerminator()))
        block.getTerminator()->setOperand(0, inside.getTrue());
    ReplaceInstWithInst(call->getParent()->getTerminator(),
                        BranchInst::Create(done, original, call));
    IRBuilder<> builder(call->getNextNode());
    builder.SetCurrentDebugLocation(code.back()->getDebugLoc());
    leaveRunning(builder, handle);
  }

  ArrayRef<Instruction *> code;
  const Values &variables;
  Function &function;
  /// Those added to the host; nothing leads to them until they are kept.
  SmallVector<BasicBlock *, 4> blocks;
  IRBuilder<> ahead;
  IRBuilder<> inside;
  DenseMap<Value *, Value *> copies;
  /// The plain variables that have been given new values.
  SmallMapVector<AllocaInst *, Value *, 8> current;
  /// Other memory that the host now reads early, and that the regions must therefore not change.
  SetVector<std::pair<Value *, Type *>> readAhead;
  SmallVector<Value *> directives;
  SmallVector<Use *> handles;
  Function *joined = nullptr;
  bool hasResults = false;
  bool isKept = false;
};

/// Whether the region is just a row of launches, whose sizes are known before it starts.
bool onlyLaunchesLoops(Function &region) {
  const ir::Analyses analyses(region);
  const ir::Prologue prologue(region);
  const auto isLaunch = [&](Loop *loop) {
    const std::optional<ir::ParallelLoop> parallel = ir::ParallelLoop::of(*loop);
    return parallel && prologue.knows(parallel->count());
  };
  return all_of(analyses.loops, isLaunch) && all_of(accessesIn(region), [&](const Access &access) {
           return analyses.loops.getLoopFor(access.instruction->getParent()) ||
                  all_of(access.objects, isPrivate);
         });
}

/// Whether the check at launch sees every write that could change what the host has read ahead.
bool writesOnlyThroughRoots(Function &region) {
  return all_of(accessesIn(region), [](const Access &access) {
    return !access.writes || all_of(access.objects, [](Value *object) {
      return isPrivate(object) || Root::from(object);
    });
  });
}

} // namespace

std::vector<JoinedRegion> joinRegions(ArrayRef<Function *> regions,
                                      function_ref<bool(JoinedRegion &)> plan,
                                      ir::Reporter &reporter) {
  Values joinable;
  SmallVector<std::pair<Function *, CallInst *>> starts;
  DenseMap<Function *, Values> variables;
  for (Function *region : regions) {
    if (!isJoinable(*region))
      continue;
    auto *call = cast<CallInst>(region->user_back());
    auto *enter =
        find_if(call->args(), [](Value *each) { return ir::isCallTo(*each, "accord_enter"); });
    if (enter == call->arg_end())
      continue;
    joinable.insert(region);
    starts.emplace_back(region, cast<CallInst>(enter->get()));
    if (!variables.contains(call->getFunction()))
      variables[call->getFunction()] = plainVariablesOf(*call->getFunction());
  }

  std::vector<JoinedRegion> joined;
  for (auto [first, enter] : starts) {
    if (!joinable.contains(first))
      continue;
    const Values &plain = variables[enter->getFunction()];
    const Stretch stretch = findStretch(*enter, joinable, plain);
    for (size_t count = stretch.ends.size(); count > 1; --count) {
      const ArrayRef<Instruction *> code =
          ArrayRef(stretch.code).take_front(stretch.ends[count - 1]);
      Joiner joiner(code, plain);
      std::optional<JoinedRegion> region = joiner.translate() ? joiner.build() : std::nullopt;
      if (!region)
        continue;
      const bool gains = plan(*region);
      if (gains && !(onlyLaunchesLoops(*region->function) &&
                     (!joiner.readsAhead() || writesOnlyThroughRoots(*region->function))))
        continue;
      for (Instruction *instruction : code)
        joinable.erase(regionCalledBy(*instruction));
      if (gains) {
        joiner.keep(reporter);
        joined.push_back(std::move(*region));
      }
      break;
    }
  }
  return joined;
}

} // namespace accord::passes
