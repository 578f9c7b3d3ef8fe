#include "passes/report.h"

#include "image/abi.h"

#include <llvm/ADT/STLExtras.h>

#include <set>

using namespace llvm;

namespace accord::passes {
namespace {

using explain::Id;
using explain::message;
using explain::phrase;

std::optional<Id> movementOf(abi::Action action) {
  switch (action) {
  case abi::Action::Copy:
    return Id::MovesBothWays;
  case abi::Action::CopyIn:
    return Id::MovesIn;
  case abi::Action::CopyOut:
    return Id::MovesOut;
  case abi::Action::UpdateDevice:
    return Id::UpdatesDevice;
  case abi::Action::UpdateHost:
    return Id::UpdatesHost;
  default:
    return std::nullopt;
  }
}

const char *spell(ir::ReductionOperator op) {
  static constexpr std::array spellings = {"+", "*", "max", "min", "&", "|", "^", "&&", "||"};
  return spellings.at(static_cast<size_t>(op));
}

std::string describeVariant(const image::Kernel &variant) {
  const auto &[threads, iterations] = std::tie(variant.shape.threads, variant.shape.iterations);
  if (!variant.hasShape())
    return phrase(Id::VersionOfThreads, variant.name);
  if ((variant.flags & image::Kernel::Teams) != 0)
    return phrase(Id::VersionOfColumns, variant.name, threads[1]);
  return phrase(Id::VersionTiled, variant.name, threads[0] * iterations[0],
                threads[1] * iterations[1], iterations[0] * iterations[1]);
}

} // namespace

void reportDirectives(const ir::Directives &directives, ir::Reporter &reporter) {
  // Each instance of a template has the directive again.
  std::set<std::tuple<std::string, unsigned, unsigned>> seen;
  for (const ir::Directive &directive : directives.table) {
    const ir::Location &location = directive.location;
    if (!seen.insert({location.file, location.line, location.column}).second)
      continue;
    explain::Message moves = message(Id::DataMoves);
    for (const ir::DataClause &clause : directive.data)
      if (const std::optional<Id> movement = movementOf(clause.action))
        moves.notes.push_back(phrase(*movement, clause.object.name));
    if (!moves.notes.empty())
      reporter.report(location, moves);
    if (directive.kind == ir::DirectiveKind::Loop && directive.mode == ir::LoopMode::Sequential)
      reporter.report(location, message(Id::SequentialLoop));
    for (const ir::Reduction &reduction : directive.reductions)
      if (reduction.isInferred)
        reporter.report(location,
                        message(Id::ReductionInferred, reduction.object.name, spell(reduction.op)));
  }
}

void reportRoot(ir::Root root, uint64_t flags, const ir::Location &location,
                ir::Reporter &reporter) {
  using Flags = abi::Root;
  if (root.is(ir::Root::InDataClause) || (flags & (Flags::Read | Flags::Written)) == 0 ||
      (flags & (Flags::OnDevice | Flags::MustBePresent | Flags::OnlyIfSlow | Flags::ResultOnly)) !=
          0)
    return;
  const std::string name = root.name().str();
  if (!root.is(ir::Root::Variable) && (flags & Flags::Bounded) == 0) {
    reporter.report(location, message(Id::DataLengthUnknown, name));
    return;
  }
  explain::Message copied = message(Id::DataWithoutClause, name,
                                    phrase((flags & Flags::Overwritten) != 0 ? Id::CopiedBack
                                           : (flags & Flags::Written) != 0 ? Id::CopiedThereAndBack
                                                                           : Id::CopiedThere));
  if ((flags & Flags::Overwritten) != 0)
    copied.notes.push_back(phrase(Id::CopiedThereIfGaps));
  if (!root.is(ir::Root::Variable))
    copied.notes.push_back(phrase(Id::LengthFromLoop));
  reporter.report(location, copied);
}

void reportKernels(ArrayRef<ir::Kernel> kernels, ir::Reporter &reporter) {
  // A loop has a kernel in each version of its region.
  std::set<std::pair<std::string, unsigned>> seen;
  for (const ir::Kernel &kernel : kernels) {
    const image::Kernel &plain = kernel.description;
    if ((plain.flags & (image::Kernel::Variant | image::Kernel::Steps)) != 0 ||
        kernel.function->hasFnAttribute(ir::fallbackAttribute) ||
        !seen.insert({plain.file, plain.line}).second)
      continue;
    const ir::Location location{plain.file, plain.line};
    if ((plain.flags & image::Kernel::Serial) != 0)
      reporter.report(location, message(Id::OneThreadCode));
    explain::Message versions = message(Id::SpecialVersions);
    for (uint32_t next = plain.variant; next != 0; next = kernels[next].description.variant)
      versions.notes.push_back(describeVariant(kernels[next].description));
    if (!versions.notes.empty())
      reporter.report(location, versions);
  }
}

} // namespace accord::passes
