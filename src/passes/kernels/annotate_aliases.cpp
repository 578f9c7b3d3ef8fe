#include "passes/kernels/annotate_aliases.h"

#include "ir/analyses.h"
#include "ir/parallel_loop.h"
#include "ir/tally.h"
#include "ir/threads.h"
#include "passes/analysis/affine.h"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/MDBuilder.h>

using namespace llvm;

namespace accord::passes {
namespace {

using ir::Root;

std::optional<Root> soleRoot(const Access &access) {
  if (access.objects.size() != 1 || !isa<LoadInst, StoreInst>(access.instruction))
    return std::nullopt;
  return Root::from(access.objects.front());
}

bool writesAnywhere(const Access &access) { return access.writes && !access.bytes; }

/// Whether a thread may run `read` after `write`.
bool mayFollow(const Instruction &write, const Instruction &read, const ir::Analyses &analyses) {
  for (Loop *loop = analyses.loops.getLoopFor(write.getParent()); loop;
       loop = loop->getParentLoop()) {
    const std::optional<ir::ParallelLoop> parallel = ir::ParallelLoop::of(*loop);
    if (parallel && parallel->role() < ir::Role::Team)
      break;
    if (loop->contains(&read))
      return true;
  }
  return !analyses.dominators.dominates(&read, &write);
}

/// A read that only some iterations do, or whose place is data. A GPU's tile repeats iterations at
/// its edge, and can repeat such a read only if what leads to it never changes.
bool dependsOnData(const Access &read, ir::Analyses &analyses) {
  const Loop *loop = analyses.loops.getLoopFor(read.instruction->getParent());
  if (!loop || !loop->isInnermost() || !loop->getLoopLatch())
    return false;
  Affine affine(analyses);
  return !analyses.dominators.dominates(read.instruction->getParent(), loop->getLoopLatch()) ||
         !affine.strideIn(affine.addressOf(read.pointer).offset, *loop);
}

void relyWhereItHelps(ArrayRef<Access> accesses, ir::Analyses &analyses, Assumption &assumption) {
  for (const Access &read : accesses) {
    if (assumption.isUsed() || read.writes || !soleRoot(read))
      continue;
    const bool isChosenByData = dependsOnData(read, analyses);
    for (const Access &write : accesses)
      if (write.writes && soleRoot(write) &&
          (isChosenByData || mayFollow(*write.instruction, *read.instruction, analyses)))
        assumption.keepsApart(analyses.aliases, write, read);
  }
}

/// A target may put additions to counters off until the kernel ends, if no iteration could tell.
void markUrgentAdditions(ArrayRef<Access> accesses, ir::Analyses &analyses,
                         Assumption &assumption) {
  for (const Access &addition : accesses) {
    const auto couldTell = [&](const Access &other) {
      return !ir::onlyCounts(*other.instruction) && !ir::isAnyMarker(other.instruction) &&
             mayFollow(*addition.instruction, *other.instruction, analyses) &&
             !assumption.keepsObjectsApart(addition, other);
    };
    if (ir::onlyCounts(*addition.instruction) && any_of(accesses, couldTell))
      addition.instruction->setMetadata(ir::urgentMetadata,
                                        MDNode::get(addition.instruction->getContext(), {}));
  }
}

/// In a grid's kernel it is the GPU's assembler that moves loads ahead of stores, and it knows
/// nothing of types.
void relyInGrid(ArrayRef<Access> accesses, ir::Analyses &analyses, Assumption &assumption) {
  if (any_of(accesses, writesAnywhere))
    return;
  for (const Access &write : accesses) {
    if (!write.writes || isa<AllocaInst, GlobalVariable>(getUnderlyingObject(write.pointer)))
      continue;
    for (const Access &read : accesses)
      if (!read.writes && soleRoot(read) && read.objects != write.objects &&
          mayFollow(*write.instruction, *read.instruction, analyses) && assumption.use())
        return;
  }
}

/// A GPU reads the fields of a 16-byte record with one instruction if it knows that the record is
/// aligned. Memory from malloc is, and the runtime keeps it so.
void alignRecords(ArrayRef<Access> accesses, ir::Analyses &analyses, Assumption &assumption) {
  constexpr Align wide = Align::Constant<16>();
  Affine affine(analyses);
  MapVector<std::pair<Value *, const SCEV *>, SmallVector<std::pair<LoadInst *, int64_t>>> records;
  for (const Access &access : accesses) {
    auto *load = dyn_cast<LoadInst>(access.instruction);
    const Affine::Address address = affine.addressOf(access.pointer);
    const Loop *loop = analyses.loops.getLoopFor(access.instruction->getParent());
    if (!load || !loop || loop->isOutermost() || !Root::from(address.base))
      continue;
    int64_t field = 0;
    for (const SCEV *part = address.offset; part;) {
      if (const auto *fixed = dyn_cast<SCEVConstant>(part))
        field = fixed->getAPInt().getSExtValue();
      part = isa<SCEVAddRecExpr, SCEVAddExpr>(part) ? part->operands().front() : nullptr;
    }
    const SCEV *record = affine.evolution.getMinusSCEV(address.offset, affine.constant(field));
    if (!isa<SCEVConstant>(record) && affine.evolution.getMinTrailingZeros(record) >= Log2(wide))
      records[{address.base, record}].emplace_back(load, field);
  }
  for (auto &[record, fields] : records) {
    if (fields.size() < 2 || !assumption.use())
      continue;
    const ir::Prologue prologue(*fields.front().first->getFunction());
    IRBuilder<> builder(prologue.end());
    Value *address = builder.CreatePtrToInt(Root::from(record.first)->host(), builder.getInt64Ty());
    prologue.require(builder.CreateIsNull(builder.CreateAnd(address, wide.value() - 1)));
    for (auto [load, field] : fields)
      load->setAlignment(std::max(load->getAlign(), commonAlignment(wide, field)));
  }
}

class Annotator {
public:
  Annotator(Function &region, const Assumption &assumption)
      : context(region.getContext()), roots(Root::allIn(region)), isAssumed(assumption.isUsed()) {
    MDBuilder builder(context);
    MDNode *domain = builder.createAnonymousAliasScopeDomain();
    erase_if(roots, [](Root root) { return root.address()->use_empty(); });
    for (const Root root : roots)
      scopes[root.address()] = builder.createAnonymousAliasScope(domain);
  }

  void annotate(const Access &access) {
    const std::optional<Root> root = soleRoot(access);
    if (!root)
      return;
    MDNode *&others = apartScopes[root->address()];
    if (!others) {
      SmallVector<Metadata *> list;
      for (const Root other : roots)
        if (isApart(*root, other.address()))
          list.push_back(scopes[other.address()]);
      others = MDNode::get(context, list);
    }
    append(*access.instruction, LLVMContext::MD_alias_scope,
           MDNode::get(context, scopes[root->address()]));
    append(*access.instruction, LLVMContext::MD_noalias, others);
  }

  /// A GPU reads what a kernel never writes through a faster path.
  void markReadOnly(ArrayRef<Access> kernel) {
    SmallSetVector<Value *, 8> written;
    for (const Access &access : kernel)
      if (access.writes)
        written.insert_range(access.objects);
    for (const Access &access : kernel)
      if (const std::optional<Root> root = soleRoot(access);
          root && !access.instruction->isVolatile() && !access.instruction->isAtomic() &&
          all_of(written, [&](Value *object) { return isApart(*root, object); }))
        access.instruction->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(context, {}));
  }

private:
  bool isApart(Root root, Value *object) const {
    return areApart(root.address(), object) ||
           (isAssumed && object != root.address() && Root::from(object));
  }

  static void append(Instruction &instruction, unsigned kind, MDNode *list) {
    instruction.setMetadata(kind, MDNode::concatenate(instruction.getMetadata(kind), list));
  }

  LLVMContext &context;
  SmallVector<Root> roots;
  bool isAssumed;
  DenseMap<Value *, MDNode *> scopes;
  DenseMap<Value *, MDNode *> apartScopes;
};

} // namespace

void annotateAliases(Function &region, Assumption &assumption) {
  ir::Analyses analyses(region);
  SmallVector<SmallVector<Access>> kernels;
  bool areAllTrusted = true;
  for (const ir::ParallelLoop &loop : ir::ParallelLoop::allIn(analyses.loops))
    if (!loop.parent()) {
      kernels.push_back(accessesIn(ir::blocksOf(loop.loop()).getArrayRef()));
      relyWhereItHelps(kernels.back(), analyses, assumption);
      markUrgentAdditions(kernels.back(), analyses, assumption);
      areAllTrusted &= loop.mode() == ir::LoopMode::Independent;
    }
  // An odd address must not cost a loop its parallelism.
  if (areAllTrusted)
    for (const SmallVector<Access> &kernel : kernels)
      alignRecords(kernel, analyses, assumption);
  if (region.hasFnAttribute(ir::gridAttribute))
    relyInGrid(kernels.emplace_back(accessesIn(region)), analyses, assumption);

  Annotator annotator(region, assumption);
  for (const Access &access : accessesIn(region))
    annotator.annotate(access);
  for (const SmallVector<Access> &kernel : kernels)
    if (none_of(kernel, writesAnywhere))
      annotator.markReadOnly(kernel);
}

} // namespace accord::passes
