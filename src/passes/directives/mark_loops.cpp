#include "passes/directives/mark_loops.h"

#include "ir/markers.h"
#include "passes/directives/site.h"
#include "passes/runtime_calls.h"

#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace accord::passes {
namespace {

class LoopMarker {
public:
  LoopMarker(const Site &site, Statement statement, Instruction *iterate, ir::Reporter &reporter)
      : site(site), statement(std::move(statement)), reporter(reporter), before(site.begin()),
        header(iterate) {
    header.SetCurrentDebugLocation(site.begin()->getDebugLoc());
  }

  void run() {
    const ir::Directive &loop = site.directive();
    Value *marker = nullptr;
    if (loop.mode != ir::LoopMode::Sequential) {
      Value *counter = createStackSlot(before, before.getInt64Ty());
      before.CreateStore(before.getInt64(0), counter);
      Value *iteration = header.CreateLoad(header.getInt64Ty(), counter, "iteration");
      marker = ir::ParallelLoop::mark(header, iteration, loop.mode, loop.levels);
      header.CreateStore(header.CreateAdd(iteration, header.getInt64(1)), counter);
    }
    for (const ir::Variable &variable : loop.variables)
      if (AllocaInst *copy = privatize(variable.object); copy && !isSetBeforeLoop(*copy))
        header.CreateLifetimeStart(copy);
    if (!marker)
      return;
    for (const ir::Reduction &reduction : loop.reductions) {
      Value *base = site.baseOf(reduction.object);
      const Extent extent = site.extentOf(before, reduction.object);
      const auto *offset = dyn_cast<ConstantInt>(extent.offset);
      Value *target = offset && offset->isZero() ? base : before.CreatePtrAdd(base, extent.offset);
      if (Value *partial = privatize(reduction.object))
        ir::LoopReduction::create(header, marker, target, partial, extent.bytes, reduction);
    }
  }

private:
  /// The loop's own variables are private too, but pass from one iteration to the next.
  [[nodiscard]] bool isSetBeforeLoop(const AllocaInst &copy) const {
    const auto initialization =
        make_range(statement.blocks.begin(), find(statement.blocks, header.GetInsertBlock()));
    return any_of(copy.users(), [&](const User *user) {
      return is_contained(initialization, cast<Instruction>(user)->getParent());
    });
  }

  AllocaInst *privatize(const ir::Object &object) {
    Value *address = site.baseOf(object);
    if (!canRedirect(address)) {
      reporter.report(site.directive().location,
                      explain::message(explain::Id::CannotPrivatize, object.name));
      return nullptr;
    }
    const Extent extent = site.extentOf(before, object);
    auto [copy, base] = createCopy(before, extent, object.name);
    if (isa<Constant>(copy->getArraySize()))
      copy->moveBefore(copy->getFunction()->getEntryBlock().begin());
    redirect(statement.blocks, address, base, extent);
    return copy;
  }

  const Site &site;
  Statement statement;
  ir::Reporter &reporter;
  IRBuilder<> before;
  IRBuilder<> header;
};

Instruction *findIterate(const Site &site, const Statement &statement) {
  for (BasicBlock *block : statement.blocks)
    for (Instruction &instruction : *block)
      if (site.owns(instruction, ir::iterateMarker))
        return &instruction;
  return nullptr;
}

Function &deviceCopyOf(Function &function) {
  ValueToValueMapTy copies;
  Function *copy = CloneFunction(&function, copies);
  copy->setName(function.getName() + ".device");
  copy->setLinkage(GlobalValue::InternalLinkage);
  copy->setComdat(nullptr);
  // A `bind` clause has the last word.
  ir::setDeviceVersion(*copy, nullptr);
  if (ir::deviceVersionOf(function) == &function)
    ir::setDeviceVersion(function, copy);
  return *copy;
}

} // namespace

void markLoops(Function &function, const ir::Directives &directives, ir::Reporter &reporter) {
  Function &device =
      function.hasFnAttribute(ir::regionAttribute) ? function : deviceCopyOf(function);
  for (const Site &site : Site::allIn(device, directives)) {
    // A loop that a `goto` or `return` leaves is an ordinary loop.
    std::optional<Statement> statement = site.isolate();
    if (Instruction *iterate = statement ? findIterate(site, *statement) : nullptr)
      LoopMarker(site, std::move(*statement), iterate, reporter).run();
  }
}

} // namespace accord::passes
