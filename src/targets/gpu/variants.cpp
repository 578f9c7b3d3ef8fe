#include "targets/gpu/variants.h"

#include "image/abi.h"
#include "ir/maths.h"
#include "targets/gpu/block_tallies.h"
#include "targets/gpu/maths.h"
#include "targets/gpu/schedule.h"
#include "targets/gpu/staging.h"
#include "targets/tallies.h"

#include <llvm/Analysis/CFG.h>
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
};

/// Larger tiles reuse more, and need more registers and more iterations to fill a GPU.
SmallVector<Plan, 3> planSharedLoop(uint64_t carriedBytes) {
  const auto square = [](unsigned side, unsigned chunk, unsigned leastBlocks) {
    const AxisTile along = {16, side, std::min(side, 4U)};
    return Plan{{along, along}, chunk, leastBlocks};
  };
  SmallVector<Plan, 3> plans = {square(2, 16, 4)};
  if (carriedBytes <= 16)
    plans.push_back(square(4, 16, 96));
  if (carriedBytes <= 4)
    plans.push_back(square(8, 8, 200));
  return plans;
}

/// A thread that moves only a few bytes cannot keep the memory busy, and spends its time starting.
SmallVector<Plan, 3> planLightKernel(const TiledKernel &kernel, uint32_t flags) {
  constexpr unsigned mostInstructions = 600;
  unsigned size = 0;
  uint64_t bytesRead = 0;
  for (const Instruction &instruction : instructions(kernel.kernel)) {
    if (kernel.axesOf(&instruction) == 0)
      continue;
    ++size;
    const auto *call = dyn_cast<CallInst>(&instruction);
    if (call && !isOneInstruction(ir::mathsFunctionOf(*call->getCalledFunction()).value_or("fma")))
      return {};
    if (isa<LoadInst>(instruction))
      bytesRead += instruction.getDataLayout().getTypeStoreSize(instruction.getType());
  }
  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> loops;
  FindFunctionBackedges(kernel.kernel, loops);
  if (size > mostInstructions || !loops.empty())
    return {};
  if (kernel.axes() == 1) {
    if (bytesRead >= 16 || (flags & Kernel::Reduces) != 0)
      return {};
    return {
        Plan{{AxisTile{abi::maxBlockThreads, bytesRead > 4 ? 2U : 4U, 1}, AxisTile{}}, 0, 1024}};
  }
  if ((flags & Kernel::Transposes) != 0)
    return {Plan{{AxisTile{8, 4, 1}, AxisTile{32, 1, 1}}, 0, 128}};
  const unsigned rows = (flags & Kernel::Reduces) != 0 || bytesRead > 64 ? 8 : 4;
  return {Plan{{AxisTile{64, 1, 1}, AxisTile{4, rows, rows}}, 0, 256}};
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

Kernel createTallying(Function &kernel, const Kernel &plain) {
  // Clearing and summing the block's counters must be a small part of its work.
  constexpr uint16_t leastIterations = 16;
  Function &variant = copyOf(kernel);
  Kernel description = describe(variant, plain, "tallies");
  description.flags |= Kernel::Strided;
  description.shape = {{abi::maxBlockThreads, 1}, {leastIterations, 1}, 4};
  schedule(variant, description, /*unrolling=*/leastIterations);
  keepTalliesInBlock(variant);
  return description;
}

} // namespace

std::vector<Kernel> createVariants(Function &kernel, const Kernel &description) {
  const uint32_t flags = description.flags;
  if ((flags & (Kernel::Serial | Kernel::Prints | Kernel::Recursive)) != 0)
    return {};
  if (!findTallies(kernel).empty()) {
    if ((flags & Kernel::Teams) != 0)
      return {};
    return {createTallying(kernel, description)};
  }

  std::vector<Kernel> variants;
  SmallVector<Plan, 3> plans;
  for (size_t number = 0; number == 0 || number < plans.size(); ++number) {
    TiledKernel tiled(copyOf(kernel));
    const std::optional<uint64_t> carried = tiled.suits() ? findSharedLoop(tiled) : std::nullopt;
    if (number == 0 && tiled.suits())
      plans = carried ? planSharedLoop(*carried) : planLightKernel(tiled, flags);
    if (plans.empty()) {
      tiled.kernel.eraseFromParent();
      break;
    }
    const Plan &plan = plans[number];
    const auto &[x, y] = plan.tile;
    tiled.placeBlock(plan.tile);
    if (plan.chunk != 0)
      stageSharedLoop(tiled, plan.tile, plan.chunk);
    tiled.interleave(plan.tile);
    variants.push_back(
        describe(tiled.kernel, description,
                 "tile" + std::to_string(x.iterations) + "x" + std::to_string(y.iterations)));
    variants.back().shape = {
        {x.threads, y.threads}, {x.iterations, y.iterations}, plan.leastBlocks};
  }
  return variants;
}

} // namespace accord::targets::gpu
