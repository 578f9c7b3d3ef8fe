// Puts off the time steps of a stencil while they keep coming, and runs many of them in one launch.
//
// A tile reads cells that its neighbours write, so launches come in pairs: one from the arrays to
// scratch memory, and one back. Whatever else uses a queue first has the steps launched, so a step
// that is put off counts as work that the queue was given.

#pragma once

#include "image/abi.h"
#include "runtime/gpu/loader.h"
#include "runtime/gpu/queues.h"
#include "runtime/gpu/tiling.h"

#include <set>
#include <span>

namespace accord::runtime {

abi::Step &stepOf(void *arguments);
std::span<abi::Field> fieldsOf(void *arguments);

class Stepper {
public:
  Stepper(Queues &queues, Loader &loader) : queues(queues), loader(loader) {}

  /// For the synchronous queue. `arrays` has the memory that each field is in.
  bool take(const abi::Launch &launch, std::span<const Range> arrays, Queue &queue);

private:
  using Arguments = std::vector<uint64_t>;

  bool plan(const CompiledFile &file, uint64_t index, Queue &queue);
  bool provideScratch(Queue &queue);
  void launchHeld(Queue &queue);
  void launch(Arguments &arguments, uint64_t repeats, Queue &queue);

  Queues &queues;
  Loader &loader;

  // The steps that have come in a row, with no other work and no wait between them.
  const image::Kernel *kernel = nullptr;
  Arguments last;
  Arguments latest;
  uint64_t length = 0;
  std::optional<uint64_t> lastTurns;
  uint64_t submittedAfterLast = 0;
  bool isHopeless = false;
  /// Those whose last row was long, so that the next will be too.
  std::set<const image::Kernel *> proven;

  // The steps that are put off.
  Arguments first;
  uint64_t held = 0;
  void *function = nullptr;
  Tiling tiling;
};

} // namespace accord::runtime
