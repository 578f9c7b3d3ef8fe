#include "passes/steps/tile_steps.h"

#include "ir/calls.h"
#include "ir/markers.h"
#include "ir/optimize.h"
#include "ir/source.h"
#include "ir/straight_code.h"
#include "passes/steps/find_steps.h"

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include <map>

using namespace llvm;

namespace accord::passes {
namespace {

using ir::callNamed;
using ir::ParallelLoop;
using Stage = TimeStep::Stage;

constexpr size_t word = sizeof(uint64_t);

/// Where a stage's cells lie among those of the whole step.
struct Box {
  std::array<Value *, 2> first{};
  std::array<Value *, 2> count{};
};

unsigned axisOf(const ParallelLoop &loop, const TimeStep &step) {
  return step.hasColumns() ? static_cast<unsigned>(loop.role()) : 1;
}

uint64_t widestCellOf(const TimeStep &step) {
  return std::ranges::max(step.arrays, {}, &TimeStep::Array::cellBytes).cellBytes;
}

/// The abi::Step and its Fields as the host knows them; null for a word that the runtime fills.
class Description {
public:
  Description(const TimeStep &step, ScalarEvolution &evolution, IRBuilderBase &builder)
      : words((sizeof(abi::Step) + (step.arrays.size() * sizeof(abi::Field))) / word),
        builder(builder) {
    using abi::Field;
    using abi::Step;
    placeBoxes(step, evolution);
    set(offsetof(Step, launches), step.stages.size());
    set(offsetof(Step, fieldCount), step.arrays.size());
    set(offsetof(Step, tileWidth), tileWidthOf(step));
    for (const unsigned axis : {0, 1}) {
      set(offsetof(Step, before) + (axis * word), step.reach(&Stage::before)[axis]);
      set(offsetof(Step, after) + (axis * word), step.reach(&Stage::after)[axis]);
    }
    for (auto [index, array] : enumerate(step.arrays)) {
      const size_t field = offsetOfField(index);
      words[(field + offsetof(Field, memory)) / word] = array.base;
      set(field + offsetof(Field, cellBytes), array.cellBytes);
      const uint64_t flags =
          (array.isWritten ? Field::Written : 0) | (array.isReadAround ? Field::ReadAround : 0);
      words[(field + offsetof(Field, flags)) / word] = builder.CreateSelect(
          array.replacedBy ? isWhole(boxes[*array.replacedBy]) : builder.getFalse(),
          builder.getInt64(flags | Field::Replaced), builder.getInt64(flags));
    }
  }

  static int64_t tileWidthOf(const TimeStep &step) {
    return step.hasColumns() ? (widestCellOf(step) > 4 ? 64 : 128) : 1;
  }
  static size_t offsetOfField(size_t index) {
    return sizeof(abi::Step) + (index * sizeof(abi::Field));
  }

  SmallVector<Value *> words;
  SmallVector<Box, 2> boxes;

private:
  void set(size_t offset, uint64_t value) { words[offset / word] = builder.getInt64(value); }

  Value *isWhole(const Box &box) {
    Value *const *size = &words[offsetof(abi::Step, size) / word];
    return builder.CreateAnd(builder.CreateICmpEQ(box.count[0], size[0]),
                             builder.CreateICmpEQ(box.count[1], size[1]));
  }

  void placeBoxes(const TimeStep &step, ScalarEvolution &evolution) {
    SCEVExpander expander(evolution, "step", /*PreserveLCSSA=*/false);
    const auto expand = [&](const SCEV *formula) {
      return expander.expandCodeFor(formula, builder.getInt64Ty(), builder.GetInsertPoint());
    };
    const auto extreme = [&](Intrinsic::ID which, Value *known, Value *other) {
      return known && known != other ? builder.CreateBinaryIntrinsic(which, known, other) : other;
    };
    Value *one = builder.getInt64(1);
    Value *pitch = expand(step.pitch);
    for (const auto [own, common] : step.equalities)
      pitch = builder.CreateSelect(builder.CreateICmpEQ(own, common), pitch, builder.getInt64(0));
    Value *divisor = extreme(Intrinsic::smax, one, pitch);
    std::array<Value *, 2> least{};
    std::array<Value *, 2> most{};
    for (const Stage &stage : step.stages) {
      Value *start = expand(stage.start);
      Box &box = boxes.emplace_back(Box{{builder.getInt64(0), start}, {one, one}});
      if (step.hasColumns())
        box.first = {builder.CreateSRem(start, divisor), builder.CreateSDiv(start, divisor)};
      for (const ParallelLoop &loop : stage.nest)
        box.count[axisOf(loop, step)] = loop.count();
      for (const unsigned axis : {0, 1}) {
        least[axis] = extreme(Intrinsic::smin, least[axis], box.first[axis]);
        most[axis] = extreme(Intrinsic::smax, most[axis],
                             builder.CreateAdd(box.first[axis], box.count[axis]));
      }
    }
    words[offsetof(abi::Step, pitch) / word] = pitch;
    words[offsetof(abi::Step, origin) / word] =
        builder.CreateAdd(builder.CreateMul(least[1], pitch), least[0]);
    for (const unsigned axis : {0, 1}) {
      words[(offsetof(abi::Step, size) / word) + axis] = builder.CreateSub(most[axis], least[axis]);
      for (Box &box : boxes)
        box.first[axis] = builder.CreateSub(box.first[axis], least[axis]);
    }
  }

  IRBuilderBase &builder;
};

class KernelWriter {
public:
  KernelWriter(const TimeStep &step, const Description &description, Function &region)
      : step(step), description(description), builder(region.getContext()) {
    for (Value *known : description.words)
      arguments.push_back(known ? known : builder.getInt64(0));
    for (const auto &[stage, box] : zip(step.stages, description.boxes)) {
      for (Value *bound : concat<Value *const>(box.first, box.count))
        takeAsInput(bound);
      const Loop &loop = stage.nest.front().loop();
      for (BasicBlock *block : loop.blocks())
        for (Instruction &instruction : *block)
          for (Value *operand : instruction.operand_values())
            if (loop.isLoopInvariant(operand))
              takeAsInput(operand);
    }
    append_range(arguments, inputs);
    kernel =
        Function::Create(FunctionType::get(builder.getVoidTy(),
                                           map_to_vector(arguments, std::mem_fn(&Value::getType)),
                                           /*isVarArg=*/false),
                         GlobalValue::InternalLinkage, "steps", region.getParent());
    for (auto [input, parameter] :
         zip(inputs, drop_begin(kernel->args(), description.words.size())))
      copies[input] = &parameter;
  }

  /// Returns the call of the kernel, which is in no block yet.
  CallInst *write() {
    builder.SetInsertPoint(newBlock());
    Value *record = openTile();
    forEachField(record, "accord_fill_tile");
    callNamed(builder, "accord_block_barrier", builder.getVoidTy());
    repeatWhile("accord_has_step", "accord_end_step", 1, [&] {
      for (const auto &[stage, box] : zip(step.stages, description.boxes))
        writeStage(stage, box);
    });
    forEachField(record, "accord_drain_tile");
    builder.CreateRetVoid();

    stripDebugInfo(*kernel);
    for (auto [marker, iteration] : iterations)
      ir::withLoopOf(marker, [&](const ParallelLoop &loop) { loop.runOneIteration(iteration); });
    for (auto [marker, iteration] : iterations)
      ParallelLoop::runInOrder(marker);
    ir::removeDeadCode(*kernel);
    // Only steps with the same arguments run together, and arrays may change places between them.
    for (Argument &parameter : drop_begin(kernel->args(), description.words.size()))
      if (parameter.use_empty())
        arguments[parameter.getArgNo()] = Constant::getNullValue(parameter.getType());
    return CallInst::Create(kernel, arguments);
  }

private:
  void takeAsInput(Value *value) {
    if (isa<Instruction, Argument>(value))
      inputs.insert(value);
  }

  BasicBlock *newBlock() { return BasicBlock::Create(builder.getContext(), "", kernel); }

  Value *newVariable(Type *type) {
    return new AllocaInst(type, 0, "", kernel->getEntryBlock().begin());
  }

  /// Returns the address of the abi::Step, in which what never changes is a constant.
  Value *openTile() {
    Value *record = newVariable(ArrayType::get(builder.getInt64Ty(), description.words.size()));
    for (auto [index, known] : enumerate(description.words))
      builder.CreateStore(isa_and_present<Constant>(known) ? known : kernel->getArg(index),
                          builder.CreateConstGEP1_64(builder.getInt64Ty(), record, index));
    tile = newVariable(ArrayType::get(builder.getInt64Ty(), abi::Step::tileWords));
    callNamed(builder, "accord_open_tile", builder.getVoidTy(),
              {tile, record,
               builder.CreateAddrSpaceCast(ir::dynamicSharedMemory(*kernel->getParent()),
                                           builder.getPtrTy()),
               builder.getInt32(widestCellOf(step))});
    return record;
  }

  void forEachField(Value *record, StringRef function) {
    for (auto [index, array] : enumerate(step.arrays))
      if (array.cellBytes != 0)
        callNamed(
            builder, function, builder.getVoidTy(),
            {tile,
             builder.CreatePtrAdd(record, builder.getInt64(Description::offsetOfField(index))),
             builder.getInt32(index)});
  }

  void repeatWhile(StringRef test, StringRef advance, unsigned unrolling,
                   function_ref<void()> writeBody) {
    BasicBlock *top = newBlock();
    BasicBlock *body = newBlock();
    BasicBlock *done = newBlock();
    builder.CreateBr(top);
    builder.SetInsertPoint(top);
    builder.CreateCondBr(
        builder.CreateIsNotNull(callNamed(builder, test, builder.getInt32Ty(), tile)), body, done);
    builder.SetInsertPoint(body);
    writeBody();
    callNamed(builder, advance, builder.getVoidTy(), tile);
    ir::askToUnroll(*builder.CreateBr(top), unrolling);
    builder.SetInsertPoint(done);
  }

  Value *addressOf(Value *base, Cells offset) {
    const auto *array =
        find_if(step.arrays, [&](const TimeStep::Array &each) { return each.base == base; });
    return callNamed(
        builder, "accord_cell", builder.getPtrTy(),
        {tile, builder.getInt32(array - step.arrays.begin()), builder.getInt32(array->cellBytes),
         ConstantInt::getSigned(builder.getInt32Ty(),
                                (offset[1] * Description::tileWidthOf(step)) + offset[0])});
  }

  /// A thread walks down a column, so it has read most of each column's cells before. They wait in
  /// variables, each of which takes over from the next.
  struct Window {
    Value *base;
    int64_t column;
    int64_t firstRow;
    Type *type;
    SmallVector<Value *, 3> cells;
  };

  SmallVector<Window> openWindows(const Stage &stage, DenseMap<Instruction *, Value *> &places) {
    MapVector<std::tuple<Value *, int64_t, Type *>, std::multimap<int64_t, Instruction *>> columns;
    for (const TimeStep::Touch &touch : stage.touches)
      if (none_of(stage.touches, [&](const TimeStep::Touch &each) {
            return each.base == touch.base && isa<StoreInst>(each.instruction);
          }))
        columns[{touch.base, touch.offset[0], touch.instruction->getType()}].emplace(
            touch.offset[1], touch.instruction);
    SmallVector<Window> windows;
    for (const auto &[column, loads] : columns) {
      const auto [base, across, type] = column;
      Window &window = windows.emplace_back(base, across, loads.begin()->first, type);
      for (int64_t row = window.firstRow; row <= loads.rbegin()->first; ++row)
        window.cells.push_back(newVariable(type));
      for (auto [row, load] : loads)
        places[load] = window.cells[row - window.firstRow];
    }
    return windows;
  }

  /// Reads the `index`th cell of the window, as it is at the thread's present cell.
  void readInto(Value *variable, const Window &window, size_t index) {
    Value *address =
        addressOf(window.base, {window.column, window.firstRow + static_cast<int64_t>(index)});
    builder.CreateStore(builder.CreateLoad(window.type, address), variable);
  }

  void writeStage(const Stage &stage, const Box &box) {
    for (const unsigned axis : {0, 1})
      callNamed(builder, "accord_begin_stage", builder.getVoidTy(),
                {tile, builder.getInt32(axis), MapValue(box.first[axis], copies),
                 MapValue(box.count[axis], copies), builder.getInt32(stage.before[axis]),
                 builder.getInt32(stage.after[axis])});
    BasicBlock *work = newBlock();
    BasicBlock *done = newBlock();
    builder.CreateCondBr(
        builder.CreateIsNotNull(callNamed(builder, "accord_has_cell", builder.getInt32Ty(), tile)),
        work, done);
    builder.SetInsertPoint(work);

    DenseMap<Instruction *, Value *> places;
    const SmallVector<Window> windows = openWindows(stage, places);
    for (const Window &window : windows)
      for (auto [index, variable] : enumerate(drop_begin(window.cells)))
        readInto(variable, window, index);
    repeatWhile("accord_has_cell", "accord_next_cell", 2, [&] {
      for (const Window &window : windows) {
        for (auto [to, from] : zip(window.cells, drop_begin(window.cells)))
          builder.CreateStore(builder.CreateLoad(window.type, from), to);
        readInto(window.cells.back(), window, window.cells.size() - 1);
      }
      for (const TimeStep::Touch &touch : stage.touches)
        if (!places.contains(touch.instruction))
          places[touch.instruction] = addressOf(touch.base, touch.offset);
      copyNest(stage.nest, places);
    });
    builder.CreateBr(done);
    builder.SetInsertPoint(done);
    callNamed(builder, "accord_block_barrier", builder.getVoidTy());
  }

  void copyNest(const Nest &nest, const DenseMap<Instruction *, Value *> &places) {
    const Loop &outermost = nest.front().loop();
    copies[outermost.getLoopPreheader()] = builder.GetInsertBlock();
    SmallVector<BasicBlock *> blocks;
    for (BasicBlock *block : outermost.blocks())
      copies[block] = blocks.emplace_back(CloneBasicBlock(block, copies, "", kernel));
    BasicBlock *done = newBlock();
    copies[nest.front().exit()] = done;
    remapInstructionsInBlocks(blocks, copies);

    for (auto [original, place] : places) {
      auto *copy = cast<Instruction>(copies[original]);
      copy->setOperand(isa<LoadInst>(copy) ? 0 : 1, place);
      copy->dropUnknownNonDebugMetadata();
      setLoadStoreAlignment(copy,
                            Align(copy->getDataLayout().getTypeStoreSize(getLoadStoreType(copy))));
    }
    for (const ParallelLoop &loop : reverse(nest))
      iterations.emplace_back(cast<CallInst>(copies[loop.marker()]),
                              callNamed(builder, "accord_iteration", builder.getInt64Ty(),
                                        {tile, builder.getInt32(axisOf(loop, step))}));
    builder.CreateBr(blocks.front());
    builder.SetInsertPoint(done);
  }

  const TimeStep &step;
  const Description &description;
  IRBuilder<> builder;
  SetVector<Value *> inputs;
  SmallVector<Value *> arguments;
  Function *kernel = nullptr;
  ValueToValueMapTy copies;
  Value *tile = nullptr;
  /// The markers of the copied loops, each with the one iteration that is to be left of it.
  SmallVector<std::pair<CallInst *, Value *>> iterations;
};

PendingLaunch tile(const TimeStep &step, ScalarEvolution &evolution) {
  const ParallelLoop &first = step.stages.front().nest.front();
  Instruction *start = first.beforeLoop();
  Function &region = *start->getFunction();
  for (const Stage &stage : drop_end(step.stages))
    for (BasicBlock *block : ir::straightBlocksFrom(stage.nest.front().exit()))
      for (Instruction &instruction : make_early_inc_range(drop_end(*block)))
        instruction.moveBefore(start->getIterator());
  IRBuilder<> builder(start);
  const Description description(step, evolution, builder);
  CallInst *call = builder.Insert(KernelWriter(step, description, region).write());

  PendingLaunch launch{Geometry(builder).attachTo(call), {}, ir::locationOf(*first.marker())};
  launch.description.function = region.getFnAttribute(ir::regionAttribute).getValueAsString();
  launch.description.file = launch.location.file;
  launch.description.line = launch.location.line;
  launch.description.flags = image::Kernel::Grid | image::Kernel::Steps;
  launch.isTaken = builder.Insert(new FreezeInst(PoisonValue::get(builder.getInt1Ty())));

  BasicBlock *exit = step.stages.back().nest.front().exit();
  FoldSingleEntryPHINodes(exit);
  BasicBlock *after = exit->splitBasicBlock(exit->begin());
  BasicBlock *offer = start->getParent();
  BasicBlock *loops = offer->splitBasicBlock(start);
  ReplaceInstWithInst(offer->getTerminator(), BranchInst::Create(after, loops, launch.isTaken));
  return launch;
}

} // namespace

SmallVector<PendingLaunch, 1> tileTimeSteps(Function &region, ir::Reporter &reporter) {
  SmallVector<BasicBlock *> holders = {&region.getEntryBlock()};
  const DominatorTree dominators(region);
  for (const LoopInfo loops(dominators); Loop *loop : loops.getLoopsInPreorder())
    if (!loop->isInnermost() && !ParallelLoop::of(*loop))
      holders.push_back(loop->getHeader());

  SmallVector<PendingLaunch, 1> launches;
  for (BasicBlock *holder : holders) {
    ir::Analyses analyses(region);
    Affine affine(analyses);
    if (const std::optional<TimeStep> step =
            findTimeStep(analyses.loops.getLoopFor(holder), affine)) {
      launches.push_back(tile(*step, analyses.evolution));
      reporter.report(launches.back().location, explain::message(explain::Id::StepsAreTiled));
    }
  }
  return launches;
}

} // namespace accord::passes
