#include "targets/gpu/variants.h"

#include "image/abi.h"
#include "ir/markers.h"
#include "ir/maths.h"
#include "ir/parallel_loop.h"
#include "targets/gpu/block_tallies.h"
#include "targets/gpu/columns.h"
#include "targets/gpu/schedule.h"
#include "targets/gpu/staging.h"
#include "targets/gpu/wide_loads.h"
#include "targets/tallies.h"

#include <bit>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Support/xxhash.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace accord::targets::gpu {
namespace {

using image::Kernel;

struct Plan {
  Tile tile;
  /// Steps of the inner loop that are staged together; zero for none.
  unsigned chunk = 0;
  /// With fewer blocks than this on a GPU of 128 multiprocessors, the variant before is faster.
  unsigned leastBlocks = 0;
  /// A block that ends by combining its threads' results stays for many tiles.
  bool strides = false;
};

SmallVector<Plan, 3> planSharedLoop(const TiledKernel &kernel, const SharedLoopSize &size,
                                    bool reduces) {
  if (kernel.axes() == 1)
    return {Plan{{AxisTile{128, 1, 1}, AxisTile{}}, 128, 256, reduces}};

  // Larger tiles reuse more, and need more registers and more iterations to fill a GPU.
  const unsigned side = size.carriedBytes <= 16 ? 4 : 2;
  const AxisTile along = {16, side, side};
  const AxisTile across = {8, side, side};
  // As many steps as fit in shared memory.
  const auto longestChunk =
      static_cast<unsigned>(std::min<uint64_t>(std::bit_floor(512 / size.readBytes), 64));
  SmallVector<Plan, 3> plans = {Plan{{along, across}, longestChunk, 8},
                                Plan{{along, along}, 16, 256}};
  if (size.carriedBytes <= 4)
    plans.push_back(
        {{AxisTile{16, 8, 4}, AxisTile{16, 8, 4}}, size.readBytes <= 8 ? 16U : 8U, 200});
  return plans;
}

/// Blocks that each reduce one short stretch can run from either end with the same result.
Plan planLongReduction(const TiledKernel &kernel, uint64_t bytesRead) {
  constexpr uint64_t bytesInFlight = 192;
  const auto iterations = static_cast<unsigned>(
      std::clamp<uint64_t>(std::bit_floor(bytesInFlight / std::max<uint64_t>(bytesRead, 1)), 1,
                           kernel.reductionCount() > 2 ? 8 : 16));
  const unsigned run = std::min(runFor(findNarrowLoads(kernel)), iterations);
  // Each reduction makes the end of a block longer, which a short stretch then does not repay.
  const bool strides = kernel.isExact() || kernel.reductionCount() > 1;
  return {{AxisTile{abi::maxBlockThreads, iterations, run}, AxisTile{}}, 0, 1024, strides};
}

/// A thread that moves only a few bytes cannot keep the memory busy, and spends its time starting.
SmallVector<Plan, 3> planLightKernel(const TiledKernel &kernel, uint32_t flags) {
  constexpr unsigned mostInstructions = 600;
  // Such a thread moves enough already, and LLVM takes seconds over hundreds of guarded stores.
  constexpr unsigned mostStores = 16;
  unsigned size = 0;
  unsigned stores = 0;
  uint64_t bytesRead = 0;
  for (const Instruction &instruction : instructions(kernel.kernel)) {
    if (kernel.axesOf(&instruction) == 0)
      continue;
    ++size;
    stores += isa<StoreInst>(instruction) && !isa<AllocaInst>(instruction.getOperand(1)) ? 1 : 0;
    const auto *call = dyn_cast<CallInst>(&instruction);
    const auto maths = call ? ir::mathsFunctionOf(*call->getCalledFunction()) : std::nullopt;
    if (maths && !ir::isOneInstruction(*maths))
      return {};
    if (isa<LoadInst>(instruction) && !isa<AllocaInst>(instruction.getOperand(0)))
      bytesRead += instruction.getDataLayout().getTypeStoreSize(instruction.getType());
  }
  if (size > mostInstructions || stores > mostStores || kernel.hasLoops)
    return {};
  const bool reduces = (flags & Kernel::Reduces) != 0;
  if (kernel.axes() == 1) {
    if (reduces)
      return {planLongReduction(kernel, bytesRead)};
    if (bytesRead >= 16)
      return {};
    return {
        Plan{{AxisTile{abi::maxBlockThreads, bytesRead > 4 ? 2U : 4U, 1}, AxisTile{}}, 0, 1024}};
  }
  if ((flags & Kernel::Transposes) != 0)
    return {Plan{{AxisTile{8, 4, 1}, AxisTile{32, 1, 1}}, 0, 128, reduces}};
  // A loop from 1 would have every warp straddle two lines of memory.
  const auto skew = static_cast<unsigned>(kernel.origin % 32);
  // A window's weights, like a reduction's last steps, are paid for once in each block.
  const bool strides = reduces || bytesRead > 64;
  const unsigned rows = strides ? 8 : 4;
  const unsigned width = strides ? 128 : 64;
  return {Plan{{AxisTile{width, 1, 1, skew}, AxisTile{abi::maxBlockThreads / width, rows, rows}},
               0,
               256,
               strides}};
}

Function &copyOf(Function &kernel) {
  ValueToValueMapTy copies;
  return *CloneFunction(&kernel, copies);
}

Kernel describe(Function &variant, const Kernel &plain, const std::string &suffix) {
  Kernel description = plain;
  description.name += "_" + suffix;
  description.identity ^= xxh3_64bits(suffix);
  description.flags = (plain.flags & (Kernel::Reduces | Kernel::Allocates)) | Kernel::Variant;
  variant.setName(description.name);
  return description;
}

Kernel createTiled(TiledKernel &tiled, const Plan &plan, const Kernel &plain,
                   const std::string &suffix) {
  const auto &[x, y] = plan.tile;
  const bool isExact = tiled.isExact();
  tiled.placeBlock(plan.tile, plan.strides);
  if (plan.chunk != 0)
    stageSharedLoop(tiled, plan.tile, plan.chunk);
  tiled.interleave(plan.tile);
  Kernel description = describe(tiled.kernel, plain, suffix);
  if (plan.strides)
    description.flags |= Kernel::Strided | (isExact ? Kernel::Reversible : 0);
  description.shape = {
      {x.threads, y.threads}, {x.iterations, y.iterations}, plan.leastBlocks, x.skew};
  return description;
}

void addTiled(Function &kernel, const Kernel &plain, std::vector<Kernel> &variants) {
  SmallVector<Plan, 3> plans;
  for (size_t number = 0; number == 0 || number < plans.size(); ++number) {
    TiledKernel tiled(copyOf(kernel));
    const std::optional<SharedLoopSize> shared =
        tiled.suits() ? findSharedLoop(tiled) : std::nullopt;
    if (number == 0 && tiled.suits())
      plans = shared ? planSharedLoop(tiled, *shared, (plain.flags & Kernel::Reduces) != 0)
                     : planLightKernel(tiled, plain.flags);
    if (plans.empty()) {
      tiled.kernel.eraseFromParent();
      return;
    }
    const auto &[x, y] = plans[number].tile;
    variants.push_back(
        createTiled(tiled, plans[number], plain,
                    "tile" + std::to_string(x.width()) + "x" + std::to_string(y.width())));
  }
}

Kernel createTallying(Function &kernel, const Kernel &plain) {
  // Clearing and summing the block's counters must be a small part of its work.
  constexpr unsigned iterations = 16;
  constexpr unsigned largestTiled = 100;
  Plan plan{{AxisTile{abi::maxBlockThreads, iterations, 1}, AxisTile{}}, 0, 4, true};
  if (kernel.getInstructionCount() < largestTiled) {
    TiledKernel tiled(copyOf(kernel));
    if (tiled.suits()) {
      if (const unsigned run = tiled.axes() == 1 ? runFor(findNarrowLoads(tiled)) : 1; run > 1)
        plan.tile[0] = {abi::maxBlockThreads, 2 * iterations, run};
      Kernel description = createTiled(tiled, plan, plain, "tallies");
      keepTalliesInBlock(tiled.kernel);
      return description;
    }
    tiled.kernel.eraseFromParent();
  }
  Function &variant = copyOf(kernel);
  Kernel description = describe(variant, plain, "tallies");
  description.flags |= Kernel::Strided;
  // Its iterations are long, so a few of them repay that, and more would leave the GPU idle.
  description.shape = {{abi::maxBlockThreads, 1}, {2, 1}, 32};
  schedule(variant, description);
  keepTalliesInBlock(variant);
  return description;
}

Kernel createColumns(Function &kernel, const Kernel &plain) {
  Function &variant = copyOf(kernel);
  Kernel description = describe(variant, plain, "columns");
  description.flags |= Kernel::Teams;
  description.shape = {{columnBlockSide, columnBlockSide}, {1, 1}, 64};
  scheduleColumns(variant);
  return description;
}

/// For when the runtime would make each team one thread.
Kernel createWithoutTeams(Function &kernel, const Kernel &plain) {
  Function &variant = copyOf(kernel);
  for (CallInst *marker : ir::markersIn(variant, ir::Marker::Loop))
    if (ir::roleOf(*marker) == ir::Role::Team) {
      // Unless it reads best in one thread, the loop is too short to repay an unrolled one's
      // registers.
      if ((plain.flags & Kernel::PrefersThreads) == 0)
        ir::withLoopOf(marker, [](const ir::ParallelLoop &loop) {
          ir::askToUnroll(*loop.loop().getLoopLatch()->getTerminator(), 1);
        });
      ir::ParallelLoop::runInOrder(marker);
    }
  Kernel description = describe(variant, plain, "threads");
  if ((plain.flags & Kernel::Reduces) != 0)
    description.flags |= Kernel::Strided | (plain.flags & Kernel::Uneven);
  schedule(variant, description);
  description.flags |= Kernel::PrefersThreads;
  return description;
}

} // namespace

std::vector<Kernel> createVariants(Function &kernel, const Kernel &description) {
  const uint32_t flags = description.flags;
  std::vector<Kernel> variants;
  if ((flags & (Kernel::Serial | Kernel::Prints | Kernel::Recursive)) != 0 ||
      !ir::markersIn(kernel, ir::Marker::Memory).empty())
    return variants;
  if ((flags & Kernel::Teams) != 0 && (flags & (Kernel::PrefersThreads | Kernel::Uneven)) != 0)
    variants.push_back(createWithoutTeams(kernel, description));
  if ((flags & Kernel::PrefersThreads) != 0 && sumsColumns(kernel))
    variants.push_back(createColumns(kernel, description));
  if (findTallies(kernel).empty())
    addTiled(kernel, description, variants);
  else if ((flags & Kernel::Teams) == 0)
    variants.push_back(createTallying(kernel, description));
  return variants;
}

} // namespace accord::targets::gpu
