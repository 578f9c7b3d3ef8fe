#include "plugin/kernel_advice.h"

#include <algorithm>

namespace accord::plugin {
namespace {

using explain::Id;

std::optional<Id> adviceOn(Id id) {
  switch (id) {
  case Id::ConstructInRoutine:
    return Id::AdviceOnNesting;
  case Id::LoopUpdatesOnePlace:
    return Id::AdviceOnUpdates;
  case Id::TooManyArguments:
    return Id::AdviceOnValues;
  case Id::DataWithoutClause:
  case Id::DataLengthUnknown:
    return Id::AdviceOnData;
  default:
    return std::nullopt;
  }
}

} // namespace

void KernelAdviser::show(const ir::Location &location, const explain::Message &message) {
  explain::Message advised = message;
  if (const std::optional<Id> advice = adviceOn(message.id); advice && isKernel) {
    // The last note says what to do.
    advised.notes.resize(std::max<size_t>(advised.notes.size(), 1));
    advised.notes.back() = explain::phrase(*advice);
  }
  next.report(location, advised);
}

} // namespace accord::plugin
