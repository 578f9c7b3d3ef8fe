#include "plugin/pipeline.h"

#include "ir/markers.h"
#include "ir/optimize.h"
#include "ir/threads.h"
#include "passes/checking/instrument_kernels.h"
#include "passes/checking/rehearse_kernels.h"
#include "passes/directives/lower_atomics.h"
#include "passes/directives/lower_data_directives.h"
#include "passes/directives/mark_loops.h"
#include "passes/directives/outline_regions.h"
#include "passes/directives/routines.h"
#include "passes/grids/adopt_kernels.h"
#include "passes/grids/extract_grid.h"
#include "passes/grids/lower_primitives.h"
#include "passes/kernels/annotate_aliases.h"
#include "passes/kernels/bind_roots.h"
#include "passes/kernels/check_attachments.h"
#include "passes/kernels/extract_kernels.h"
#include "passes/kernels/keep_results.h"
#include "passes/kernels/map_loops.h"
#include "passes/loops/choose_parallel_loops.h"
#include "passes/loops/count_loops.h"
#include "passes/loops/defer_updates.h"
#include "passes/loops/fuse_loops.h"
#include "passes/loops/interchange_loops.h"
#include "passes/loops/privatize_arrays.h"
#include "passes/loops/tally_reductions.h"
#include "passes/regions/check_device_code.h"
#include "passes/regions/find_roots.h"
#include "passes/regions/hoist_to_prologue.h"
#include "passes/regions/inline_calls.h"
#include "passes/regions/join_regions.h"
#include "passes/regions/one_version.h"
#include "passes/regions/promote_scalars.h"
#include "passes/report.h"
#include "passes/separate_compilation.h"
#include "passes/sink_waits.h"
#include "passes/steps/find_steps.h"
#include "passes/steps/tile_steps.h"
#include "plugin/kernel_advice.h"
#include "plugin/steps.h"
#include "targets/emit_kernels.h"
#include "targets/gpu/device_module.h"

#include <llvm/IR/Module.h>

using namespace llvm;
using namespace accord::passes;

namespace accord::plugin {
namespace {

SmallVector<Function *> regionsIn(Module &module) {
  SmallVector<Function *> regions;
  for (Function &function : module)
    if (function.hasFnAttribute(ir::regionAttribute) && !function.isDeclaration())
      regions.push_back(&function);
  return regions;
}

bool isKernel(const Function &region) { return region.hasFnAttribute(ir::fromHeadersAttribute); }

void findRoots(Function &region, const Steps &steps) {
  steps.run("roots", region, [&] {
    Assumption nothing(/*isAllowed=*/false);
    makeGlobalsRoots(region);
    promoteScalars(region);
    hoistReads(region, nothing);
  });
}

/// Decides how one version of a region runs. Returns whether that saves a launch or a wait.
bool plan(Function &region, Assumption &assumption, const Steps &steps, ir::Reporter &reporter) {
  bool saves = false;
  steps.run("hoist", region, [&] { hoistReads(region, assumption); });
  if (!region.hasFnAttribute(ir::gridAttribute)) {
    steps.run("count", region, [&] { countLoops(region, assumption, reporter); });
    steps.run("choose", region, [&] { chooseParallelLoops(region, assumption, reporter); });
    steps.run("privatize", region, [&] { privatizeArrays(region, reporter); });
    steps.run("fuse", region, [&] { saves |= fuseLoops(region, assumption, reporter); });
    steps.run("defer", region, [&] { saves |= deferUpdates(region, assumption, reporter); });
    steps.run("swap", region, [&] { interchangeLoops(region, assumption, reporter); });
    steps.run("map", region, [&] { mapLoops(region, assumption, reporter); });
    steps.run("tally", region, [&] { tallyReductions(region, assumption); });
    steps.run("keep", region, [&] { saves |= keepResultsOnDevice(region); });
  }
  steps.run("annotate", region, [&] { annotateAliases(region, assumption); });
  checkAttachments(region);
  passFunctionAddresses(region);
  return saves;
}

/// A region is planned as if its roots never overlapped. If the plan relied on that, a second
/// version is planned without it, and each launch checks which of the two may run.
void compileRegion(Function &region, KernelTable &table, const Steps &steps,
                   ir::Reporter &reporter) {
  const auto extract = region.hasFnAttribute(ir::gridAttribute) ? extractGrid : extractKernels;
  findRoots(region, steps);
  Function *fallback = createFallback(region);
  fallback->removeFnAttr(tilesStepsAttribute);
  Assumption rootsAreApart(/*isAllowed=*/!wantsOneVersion(region));
  plan(region, rootsAreApart, steps, reporter);
  if (!rootsAreApart.isUsed())
    std::exchange(fallback, nullptr)->eraseFromParent();

  RootPlaces places;
  steps.run("bind", region, [&] { places = bindRoots(region, rootsAreApart, fallback, reporter); });
  steps.run("extract", region, [&] { extract(region, table, reporter); });
  if (!fallback || reporter.hasFailed())
    return;
  FilteredReporter errorsOnly(reporter, explain::Severity::Error);
  Assumption nothing(/*isAllowed=*/false);
  plan(*fallback, nothing, steps, errorsOnly);
  steps.run("bind", *fallback, [&] { adoptRoots(*fallback, places); });
  steps.run("extract", *fallback, [&] { extract(*fallback, table, errorsOnly); });
}

/// Joined regions are planned while their parts are still whole, and get their kernels last.
void compileWithJoins(ArrayRef<Function *> regions, bool joins, KernelTable &table,
                      const Steps &steps, ir::Reporter &reporter) {
  FilteredReporter errorsOnly(reporter, explain::Severity::Error);
  const auto planJoined = [&](JoinedRegion &joined) {
    steps.run("join", *joined.function, [&] { ir::simplify(*joined.function); });
    findRoots(*joined.function, steps);
    const bool saves = plan(*joined.function, joined.assumption, steps, errorsOnly);
    if (!regions.front()->hasFnAttribute(tilesStepsAttribute) || !isTimeStep(*joined.function))
      return saves;
    joined.function->addFnAttr(tilesStepsAttribute);
    return true;
  };
  const std::vector<JoinedRegion> allJoined =
      joins ? joinRegions(regions, planJoined, reporter) : std::vector<JoinedRegion>();
  for (Function *region : regions) {
    KernelAdviser adviser(reporter, isKernel(*region));
    compileRegion(*region, table, steps, adviser);
  }
  for (const auto &[region, assumption] : allJoined) {
    if (reporter.hasFailed())
      return;
    steps.run("bind", *region, [&] { bindRootsOrDecline(*region, assumption, errorsOnly); });
    steps.run("extract", *region, [&] { extractKernels(*region, table, errorsOnly); });
  }
}

} // namespace

void compileDirectives(Module &module, ir::Directives &directives, const ir::Options &options,
                       ir::Reporter &reporter) {
  const Steps steps(options.printAfter);
  if (options.remarks)
    reportDirectives(directives, reporter);
  markRoutines(module, directives.routines);
  steps.run("adopt", module, [&] { adoptKernels(module, directives); });
  for (Function *function : functionsWithDirectives(module)) {
    steps.run("atomics", *function, [&] { lowerAtomics(*function, directives, reporter); });
    steps.run("data", *function, [&] { lowerDataDirectives(*function, directives); });
    steps.run("outline", *function, [&] { outlineRegions(*function, directives, reporter); });
  }
  for (Function *function : functionsWithDirectives(module))
    steps.run("loops", *function, [&] { markLoops(*function, directives, reporter); });
  eraseDirectiveMarkers(module);
  if (!options.optimizeHost)
    keepHostUnoptimized(module);
  if (reporter.hasFailed())
    return;
  compileRegions(module, options, reporter, Stage::Compiling);
  if (!reporter.hasFailed())
    steps.run("waits", module, [&] { sinkWaits(module); });
}

void compileRegions(Module &module, const ir::Options &options, ir::Reporter &user, Stage stage) {
  const Steps steps(options.printAfter);
  FilteredReporter reporter(user, options.remarks ? explain::Severity::Remark
                                                  : explain::Severity::Warning);
  const DeviceLibrary library(
      options.ptx || options.spirv
          ? std::optional(targets::gpu::libraryFunctions(module.getContext(), options, reporter))
          : std::nullopt);
  Inliner inliner(library, reporter);
  KernelTable table(module);
  SmallVector<Function *> deferred;
  SmallVector<Function *> ready;
  for (Function *region : regionsIn(module)) {
    KernelAdviser adviser(reporter, isKernel(*region));
    gatherAttributes(*region, reporter);
    steps.run("inline", *region, [&] { inliner.inlineInto(*region); });
    takeRequestForOneVersion(*region);
    if (stage == Stage::Compiling && !routinesDefinedElsewhere(*region, library).empty())
      deferred.push_back(region);
    else if (lowerPrimitives(*region, reporter) && checkDeviceCode(*region, library, adviser))
      ready.push_back(region);
  }
  // The checker speaks of each construct as it was written.
  const bool mayMerge = options.optimizeDevice && !options.check && !options.compare;
  const bool joins = mayMerge && stage == Stage::Compiling && options.optimizeHost;
  if (mayMerge && (options.ptx || options.spirv))
    for (Function *region : ready)
      region->addFnAttr(tilesStepsAttribute);
  compileWithJoins(ready, joins, table, steps, reporter);
  if (reporter.hasFailed())
    return;

  if (stage == Stage::Compiling)
    storeForLinking(module, deferred, options);
  eraseDeviceVersions(module);
  if (options.check)
    steps.run("check", module, [&] { instrumentKernels(module, table.kernels); });
  if (options.compare)
    chooseComparedKernels(table.kernels, reporter);
  if (table.record)
    steps.run("emit", module,
              [&] { targets::emitKernels(*table.record, table.kernels, options, reporter); });
  lowerPrimitivesOnHost(module);
  reportKernels(table.kernels, reporter);
  if (options.compare)
    steps.run("compare", module, [&] { rehearseKernels(module); });
  ir::eraseUnusedMarkers(module);
}

} // namespace accord::plugin
