#include "passes/kernels/bind_roots.h"

#include "image/abi.h"
#include "ir/source.h"
#include "ir/threads.h"
#include "passes/analysis/extremes.h"
#include "passes/analysis/filling.h"
#include "passes/regions/fields.h"
#include "passes/report.h"
#include "passes/runtime_calls.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/CaptureTracking.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace accord::passes {
namespace {

using ir::Root;

/// The bytes that accesses touch, for those of them that are reached under the same conditions.
struct Reach {
  SmallVector<std::pair<Value *, bool>> conditions;
  SmallVector<const SCEV *> limits;
  /// Each formula, less its constant term, with the most extreme constant seen beside it.
  std::array<MapVector<const SCEV *, int64_t>, 2> ends;
};

struct Usage {
  uint64_t flags = 0;
  bool isBounded = true;
  SmallVector<Reach, 1> reaches;
  SmallVector<Access, 1> writes;
};

/// Whether a pointer is always one root or another, with nothing added to it.
bool isChoiceOfRoots(Value *pointer) {
  SmallSetVector<Value *, 8> options(from_range, ArrayRef(pointer));
  for (size_t i = 0; i < options.size(); ++i)
    if (auto *phi = dyn_cast<PHINode>(options[i]))
      options.insert_range(phi->incoming_values());
    else if (auto *choice = dyn_cast<SelectInst>(options[i]))
      options.insert_range(drop_begin(choice->operand_values()));
    else if (!Root::from(options[i]))
      return false;
  return true;
}

class Binder {
public:
  Binder(Function &region, const Assumption &assumption, ir::Reporter &reporter)
      : region(region), assumption(assumption), reporter(reporter), prologue(region),
        analyses(region), affine(analyses), evolution(analyses.evolution),
        writer(evolution, prologue), builder(writer.builder) {}

  struct Bound {
    Value *records;
    /// Whether the assumption holds.
    Value *holds;
  };

  Bound run(bool hasFallback) {
    SmallVector<Root> roots = Root::allIn(region);
    studyAccesses(roots);
    if (hasFallback)
      includeHoistedReads();
    erase_if(roots, [&](Root root) {
      return root.is(Root::Snapshot) ||
             (root.address()->use_empty() && !usages.contains(root.address()));
    });

    Records records(builder, sizeof(abi::Root), roots.size());
    for (auto [place, root] : enumerate(roots)) {
      describe(root, roots, records, place);
      places[root.index()] = place;
    }
    Value *wanted = hasFallback ? builder.CreateZExt(prologue.condition(), builder.getInt64Ty())
                                : builder.getInt64(0);
    CallInst *holds = callRuntime(
        builder, "accord_bind", builder.getInt64Ty(),
        {prologue.runtimeHandle(), records.address(), builder.getInt64(roots.size()), wanted});
    return {records.address(), builder.CreateIsNotNull(holds)};
  }

  RootPlaces places;

private:
  void studyAccesses(ArrayRef<Root> roots) {
    uint64_t throughUnknown = 0;
    for (const Access &access : accessesIn(region)) {
      const uint64_t flags =
          (access.reads ? abi::Root::Read : 0) | (access.writes ? abi::Root::Written : 0);
      for (Value *object : access.objects) {
        if (const std::optional<Root> root = Root::from(object)) {
          usages[object].flags |=
              flags | (access.writes && isOfPointers(access) ? abi::Root::GetsPointers : 0);
          addReach(*root, access);
          if (access.writes)
            usages[object].writes.push_back(access);
        } else if (!isPrivate(object) && !isa<Constant>(object)) {
          throughUnknown |= flags;
        }
      }
      if (access.writes && !access.bytes && hasOpaqueEffect(*access.instruction) &&
          !ir::primitiveOf(access.instruction))
        throughUnknown |= flags;
    }
    for (const Root root : roots) {
      if ((throughUnknown & abi::Root::Written) != 0 && !root.address()->use_empty())
        usages[root.address()].flags |= abi::Root::LeadsToWrites;
      if (throughUnknown != 0 && isStored(root.address())) {
        usages[root.address()].flags |= throughUnknown;
        usages[root.address()].isBounded = false;
      }
    }
  }

  /// Whether the address goes where `objectsOf` cannot follow it, and may be used from there.
  static bool isStored(Value *root) {
    struct Tracker : CaptureTracker {
      void tooManyUses() override {}
      Action captured(const Use *use, UseCaptureInfo) override {
        found |= !isa<ICmpInst>(use->getUser()) && !use->getUser()->isDroppable();
        return found ? Stop : Continue;
      }
      bool found = false;
    } tracker;
    PointerMayBeCaptured(root, &tracker, std::numeric_limits<unsigned>::max());
    return tracker.found;
  }

  [[nodiscard]] bool needsBounds(Root root) const {
    return !root.is(Root::Variable) && !root.is(Root::InDataClause) &&
           !region.hasFnAttribute(ir::gridAttribute);
  }

  void addReach(Root root, const Access &access) {
    Usage &usage = usages[root.address()];
    if (!needsBounds(root))
      return;
    Extremes extremes(affine, prologue, access.instruction->getParent());
    const Affine::Address address = affine.addressOf(access.pointer);
    const SCEV *first = nullptr;
    const SCEV *past = nullptr;
    if (usage.isBounded && isChoiceOfRoots(address.base) && access.bytes) {
      first = extremes.of(address.offset, Side::Least);
      past = extremes.of(evolution.getAddExpr(address.offset, affine.of(access.bytes)),
                         Side::Greatest);
    }
    Reach &reach = reachUnder(usage, extremes.knownConditions, extremes.knownLimits);
    usage.isBounded &= first && past;
    if (!usage.isBounded)
      return;
    usage.flags |= extremes.isLoose() || address.base != root.address() ? abi::Root::Loose : 0;
    extend(reach, first, Side::Least);
    extend(reach, past, Side::Greatest);
  }

  static Reach &reachUnder(Usage &usage, ArrayRef<std::pair<Value *, bool>> conditions,
                           ArrayRef<const SCEV *> limits) {
    for (Reach &reach : usage.reaches)
      if (equal(reach.conditions, conditions) && equal(reach.limits, limits))
        return reach;
    return usage.reaches.emplace_back(Reach{to_vector(conditions), to_vector(limits), {}});
  }

  void extend(Reach &reach, const SCEV *end, Side side) {
    const SCEV *leading = isa<SCEVAddExpr>(end) ? end->operands().front() : end;
    const auto *fixed = dyn_cast<SCEVConstant>(leading);
    const int64_t constant = fixed ? fixed->getAPInt().getSExtValue() : 0;
    int64_t &known =
        reach.ends.at(static_cast<size_t>(side))
            .try_emplace(evolution.getMinusSCEV(end, affine.constant(constant)), constant)
            .first->second;
    known = side == Side::Least ? std::min(known, constant) : std::max(known, constant);
  }

  void includeHoistedReads() {
    for (auto [address, range] : assumption.readRanges) {
      Usage &usage = usages[address];
      usage.flags |=
          abi::Root::Read | (address->use_empty() ? abi::Root::OnlyIfSlow : 0) |
          (assumption.writtenOnHost.contains(address) ? abi::Root::Written | abi::Root::GetsPointers
                                                      : 0);
      if (!needsBounds(*Root::from(address)))
        continue;
      Reach &reach = reachUnder(usage, {}, {});
      extend(reach, affine.constant(range.first), Side::Least);
      extend(reach, affine.constant(range.second), Side::Greatest);
    }
  }

  Value *writeEnd(const Usage &usage, ArrayRef<Value *> reached, Side side) {
    const bool isLeast = side == Side::Least;
    Value *end = builder.getInt64(isLeast ? INT64_MAX : INT64_MIN);
    for (auto [reach, isActive] : zip(usage.reaches, reached)) {
      Value *wider = end;
      for (auto [formula, constant] : reach.ends.at(static_cast<size_t>(side)))
        wider = builder.CreateBinaryIntrinsic(
            isLeast ? Intrinsic::smin : Intrinsic::smax, wider,
            builder.CreateAdd(writer.write(formula), builder.getInt64(constant)));
      end = builder.CreateSelect(isActive, wider, end);
    }
    return end;
  }

  static bool onlyReceivesResults(Root root) {
    return root.is(Root::Variable) && !root.address()->use_empty() &&
           all_of(root.address()->users(),
                  [](User *user) { return ir::isMarker(user, ir::Marker::Reduction); });
  }

  /// The most bytes that any one store fills, for a root that may be copied and is never read.
  Value *bytesFilledIn(Root root, const Usage &usage) {
    if ((usage.flags & (abi::Root::Read | abi::Root::Loose)) != 0 || !usage.isBounded ||
        root.is(Root::InDataClause) || root.is(Root::MustBePresent) || root.is(Root::OnDevice) ||
        region.hasFnAttribute(ir::fromHeadersAttribute))
      return nullptr;
    Value *most = nullptr;
    for (const Access &write : usage.writes)
      if (Value *bytes = bytesFilledBy(write, affine, writer);
          bytes && (!root.is(Root::Variable) || !isa<Constant>(bytes) || bytes == root.bytes() ||
                    !isa<Constant>(root.bytes())))
        most = most ? builder.CreateBinaryIntrinsic(Intrinsic::umax, most, bytes) : bytes;
    return most;
  }

  void describe(Root root, ArrayRef<Root> all, Records &records, size_t index) {
    using Record = abi::Root;
    const Usage &usage = usages[root.address()];
    const bool isAlone = all_of(all, [&](Root other) {
      return other.address() == root.address() || root.isApartFrom(other);
    });
    uint64_t flags = usage.flags | (isAlone ? Record::Restricted : 0) |
                     (root.is(Root::OnDevice) ? Record::OnDevice : 0) |
                     (root.is(Root::MustBePresent) ? Record::MustBePresent : 0) |
                     (root.is(Root::Unsure) ? Record::Unsure : 0) |
                     (onlyReceivesResults(root) ? Record::ResultOnly : 0);
    Value *filled = bytesFilledIn(root, usage);
    reportRoot(root,
               flags | (usage.isBounded ? Record::Bounded : 0) | (filled ? Record::Overwritten : 0),
               ir::locationOf(*prologue.end()), reporter);
    const auto flagsFor = [&](uint64_t fixed, Value *bytes) -> Value * {
      return filled ? builder.CreateSelect(builder.CreateICmpEQ(filled, bytes),
                                           builder.getInt64(fixed | Record::Overwritten),
                                           builder.getInt64(fixed))
                    : builder.getInt64(fixed);
    };
    records.set(offsetof(Record, name), root.nameText(), index);
    records.set(offsetof(Record, host), root.host(), index);
    if (root.is(Root::Variable)) {
      records.set(offsetof(Record, flags),
                  flagsFor(flags | Record::Variable | Record::Bounded, root.bytes()), index);
      records.set(offsetof(Record, last), root.bytes(), index);
      return;
    }
    if (usage.reaches.empty()) {
      records.set(offsetof(Record, flags), flags, index);
      return;
    }

    SmallVector<Value *> reached;
    Value *isUsed = builder.getFalse();
    for (const Reach &reach : usage.reaches) {
      reached.push_back(writer.isReached(reach.conditions, reach.limits));
      isUsed = builder.CreateOr(reached.back(), isUsed);
    }
    Value *bytes = nullptr;
    if (usage.isBounded) {
      flags |= Record::Bounded;
      const auto setEnd = [&](size_t field, Side side) {
        Value *end =
            builder.CreateSelect(isUsed, writeEnd(usage, reached, side), builder.getInt64(0));
        records.set(field, end, index);
        return end;
      };
      Value *first = setEnd(offsetof(Record, first), Side::Least);
      bytes = builder.CreateSub(setEnd(offsetof(Record, last), Side::Greatest), first);
    }
    const uint64_t idle =
        isStored(root.address()) ? flags : flags & ~(Record::Read | Record::Written);
    records.set(offsetof(Record, flags),
                builder.CreateSelect(isUsed, flagsFor(flags, bytes), builder.getInt64(idle)),
                index);
  }

  Function &region;
  const Assumption &assumption;
  ir::Reporter &reporter;
  ir::Prologue prologue;
  ir::Analyses analyses;
  Affine affine;
  ScalarEvolution &evolution;
  PrologueWriter writer;
  IRBuilder<> &builder;
  DenseMap<Value *, Usage> usages;
};

/// The prologue keeps each root's host address, and the rest of the region gets the device's.
void replaceRoots(Function &region, Value *records, const RootPlaces &places) {
  const ir::Prologue prologue(region);
  IRBuilder<> builder(prologue.end());
  for (const Root root : Root::allIn(region)) {
    // LLVM puts the cast of a pointer next to the pointer, wherever the number is needed.
    for (User *user : to_vector(root.address()->users()))
      if (auto *number = dyn_cast<PtrToIntInst>(user); number && prologue.knows(number)) {
        Instruction *later = number->clone();
        later->insertAfter(prologue.end());
        number->replaceUsesWithIf(later, [&](Use &use) { return !prologue.knows(use.getUser()); });
        if (later->use_empty())
          later->eraseFromParent();
      }
    root.address()->replaceUsesWithIf(root.host(),
                                      [&](Use &use) { return prologue.knows(use.getUser()); });
    Value *device = root.host();
    if (const auto place = places.find(root.index()); place != places.end()) {
      const size_t offset = (place->second * sizeof(abi::Root)) + offsetof(abi::Root, device);
      device = builder.CreateLoad(
          builder.getPtrTy(), builder.CreatePtrAdd(records, builder.getInt64(offset)), root.name());
    } else if (root.is(Root::Snapshot) && !root.address()->use_empty()) {
      device = callRuntime(builder, "accord_temporary", builder.getPtrTy(),
                           {prologue.runtimeHandle(), root.bytes(), root.host(), root.nameText()});
    }
    root.address()->replaceAllUsesWith(device);
    root.address()->eraseFromParent();
  }
}

void numberRoots(Function &region) {
  unsigned last = 0;
  for (const Root root : Root::allIn(region))
    last = std::max(last, root.index());
  for (const Root root : Root::allIn(region))
    if (root.index() == 0)
      root.setIndex(++last);
}

/// `leave`, unless it is null, writes the way out for when the assumption is false.
RootPlaces bind(Function &region, const Assumption &assumption, ir::Reporter &reporter,
                function_ref<void(IRBuilderBase &, Value *records)> leave) {
  numberRoots(region);
  Binder binder(region, assumption, reporter);
  const auto [records, holds] = binder.run(static_cast<bool>(leave));
  replaceRoots(region, records, binder.places);
  if (leave) {
    CallInst *end = ir::Prologue(region).end();
    IRBuilder<> builder(end);
    Instruction *deadEnd = SplitBlockAndInsertIfThen(builder.CreateNot(holds), end->getIterator(),
                                                     /*Unreachable=*/true);
    builder.SetInsertPoint(deadEnd);
    leave(builder, records);
    deadEnd->eraseFromParent();
  }
  return std::move(binder.places);
}

} // namespace

Function *createFallback(Function &region) {
  numberRoots(region);
  SmallVector<Type *> parameters(region.getFunctionType()->params());
  parameters.push_back(PointerType::getUnqual(region.getContext()));
  Function *fallback = Function::Create(
      FunctionType::get(region.getReturnType(), parameters, /*isVarArg=*/false),
      GlobalValue::ExternalLinkage, region.getName() + ".fallback", region.getParent());
  ValueToValueMapTy copies;
  for (auto [original, copy] : zip(region.args(), fallback->args()))
    copies[&original] = &copy;
  SmallVector<ReturnInst *> returns;
  CloneFunctionInto(fallback, &region, copies, CloneFunctionChangeType::LocalChangesOnly, returns);
  fallback->setLinkage(GlobalValue::InternalLinkage);
  fallback->addFnAttr(ir::fallbackAttribute);
  return fallback;
}

RootPlaces bindRoots(Function &region, const Assumption &assumption, Function *fallback,
                     ir::Reporter &reporter) {
  if (!fallback)
    return bind(region, assumption, reporter, nullptr);
  return bind(region, assumption, reporter, [&](IRBuilderBase &builder, Value *records) {
    SmallVector<Value *> arguments(make_pointer_range(region.args()));
    arguments.push_back(records);
    builder.CreateCall(fallback, arguments);
    builder.CreateRetVoid();
  });
}

void bindRootsOrDecline(Function &region, const Assumption &assumption, ir::Reporter &reporter) {
  bind(region, assumption, reporter,
       [](IRBuilderBase &builder, Value *) { builder.CreateRet(builder.getFalse()); });
}

void adoptRoots(Function &fallback, const RootPlaces &places) {
  replaceRoots(fallback, fallback.getArg(fallback.arg_size() - 1), places);
}

} // namespace accord::passes
