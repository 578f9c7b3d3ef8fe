#include "runtime/gpu/stepper.h"

#include "runtime/settings.h"

#include <cstring>

namespace accord::runtime {
namespace {

using abi::Field;
using abi::Step;

/// A pair of launches costs about as much as a few plain steps, which a short row would not repay.
constexpr uint64_t longRow = 12;

int64_t cellsInBox(const Step &step) { return ((step.size[1] - 1) * step.pitch) + step.size[0]; }

/// The kernel counts cells in 32 bits, also in tiles that reach past the box.
bool isInRange(const Step &step) {
  constexpr int64_t largest = int64_t{1} << 30;
  constexpr int64_t longestRow = int64_t{1} << 20;
  return step.size[0] > 0 && step.size[0] <= step.pitch && step.pitch <= longestRow &&
         step.size[1] > 0 && step.size[1] <= largest / step.pitch;
}

/// A table's cells are its bytes.
int64_t unitOf(const Field &field) {
  return std::max<int64_t>(static_cast<int64_t>(field.cellBytes), 1);
}

Address boxOf(const Field &field, const Step &step) {
  return addressOf(field.memory) + (step.origin * unitOf(field));
}

/// Sets the cells that the step may read: those around its box, as far as the array goes.
void setBounds(Field &field, const Step &step, Range array) {
  const Address box = boxOf(field, step);
  const auto cellAt = [&](Address address) {
    return static_cast<int64_t>(address - box) >> std::countr_zero<uint64_t>(unitOf(field));
  };
  field.first = cellAt(array.begin + unitOf(field) - 1);
  field.end = cellAt(array.end);
  if (field.cellBytes == 0)
    return;
  field.first = std::max(field.first, -(step.before[1] * step.pitch) - step.before[0]);
  field.end = std::min(field.end, cellsInBox(step) + (step.after[1] * step.pitch) + step.after[0]);
}

Range reachOf(const Field &field, const Step &step) {
  const Address box = boxOf(field, step);
  return {box + (field.first * unitOf(field)), box + (field.end * unitOf(field))};
}

/// The flags that the array has in any of the steps.
uint64_t flagsOf(std::span<const Field> fields, uint32_t index, uint64_t turns) {
  uint64_t flags = fields[index].flags;
  for (uint32_t next = Step::turn(turns, index); next != index; next = Step::turn(turns, next))
    flags |= fields[next].flags;
  return flags;
}

/// Whether steps feed each other through their neighbours, each array covers the box, and none
/// hides another's changes.
bool canBeTiled(const Step &step, std::span<const Field> fields) {
  bool carriesState = false;
  for (uint32_t index = 0; index < fields.size(); ++index) {
    const Field &field = fields[index];
    const uint64_t flags = flagsOf(fields, index, step.turns);
    if (addressOf(field.memory) % unitOf(field) != 0 ||
        (field.cellBytes != 0 && (field.first > 0 || field.end < cellsInBox(step))))
      return false;
    if ((flags & Field::Written) == 0)
      continue;
    carriesState |= (flags & Field::ReadAround) != 0;
    if (std::ranges::any_of(fields, [&](const Field &other) {
          return &other != &field && reachOf(other, step).overlaps(reachOf(field, step));
        }))
      return false;
  }
  return carriesState;
}

/// How the arrays have changed places, if `next` is otherwise the same step as `last`.
std::optional<uint64_t> turnsBetween(std::span<uint64_t> last, std::span<uint64_t> next) {
  const std::span<Field> before = fieldsOf(last.data());
  const std::span<Field> now = fieldsOf(next.data());
  uint64_t turns = 0;
  uint32_t seen = 0;
  for (uint32_t index = 0; index < now.size(); ++index) {
    const auto isSame = [&](const Field &each) {
      return each.memory == now[index].memory && each.cellBytes == now[index].cellBytes &&
             each.first == now[index].first && each.end == now[index].end;
    };
    const auto from =
        static_cast<uint32_t>(isSame(before[index]) || now[index].cellBytes == 0
                                  ? index
                                  : std::ranges::find_if(before, isSame) - before.begin());
    if (from == before.size() || !isSame(before[from]) || (seen & (1U << from)) != 0 ||
        now[index].flags != before[index].flags)
      return std::nullopt;
    seen |= 1U << from;
    turns |= uint64_t{from} << (index * Step::turnBits);
  }
  const size_t rest = (sizeof(abi::Header) + sizeof(Step) + now.size_bytes()) / sizeof(uint64_t);
  const bool isSameOtherwise =
      std::memcmp(&stepOf(next.data()), &stepOf(last.data()), sizeof(Step)) == 0 &&
      std::ranges::equal(next.subspan(rest), last.subspan(rest));
  return isSameOtherwise ? std::optional(turns) : std::nullopt;
}

} // namespace

Step &stepOf(void *arguments) {
  return *reinterpret_cast<Step *>(static_cast<abi::Header *>(arguments) + 1);
}

std::span<Field> fieldsOf(void *arguments) {
  return {reinterpret_cast<Field *>(&stepOf(arguments) + 1), stepOf(arguments).fieldCount};
}

bool Stepper::take(const abi::Launch &launch, std::span<const Range> arrays, Queue &queue) {
  const CompiledFile &file = CompiledFile::of(*launch.module);
  const Step &step = stepOf(launch.arguments);
  if (!isInRange(step) ||
      !settings().tilesSteps.value_or(queues.device.properties.isGpu && isWorthTiling(step)))
    return false;
  const image::Kernel *offered = &file.kernel(launch.kernel);
  const auto *words = static_cast<const uint64_t *>(launch.arguments);
  latest.assign(words, words + (offered->argumentBytes / sizeof *words));
  for (size_t index = 0; index < arrays.size(); ++index)
    setBounds(fieldsOf(latest.data())[index], step, arrays[index]);

  const bool follows = offered == kernel && queue.submitted == submittedAfterLast && queue.isBusy();
  const std::optional<uint64_t> turns = follows ? turnsBetween(last, latest) : std::nullopt;
  if (const auto earlier = std::exchange(lastTurns, turns);
      !turns || (length > 1 && turns != earlier)) {
    queues.resume();
    if (length >= longRow && !isHopeless)
      proven.insert(kernel);
    else
      proven.erase(kernel);
    kernel = offered;
    length = 0;
    isHopeless = false;
  }
  std::swap(last, latest);
  ++length;
  if (held == 0 && !isHopeless && (length > longRow || (length > 1 && proven.contains(kernel)))) {
    isHopeless = !plan(file, launch.kernel, queue);
    if (!isHopeless)
      queues.putOff = [this, &queue] { launchHeld(queue); };
  }
  if (!queues.putOff) {
    submittedAfterLast = queue.submitted + step.launches;
    return false;
  }
  submittedAfterLast = ++queue.submitted;
  queues.noteLaunch(queue, *kernel);
  if (++held == 2 * tiling.mostRepeats)
    queues.resume();
  return true;
}

bool Stepper::plan(const CompiledFile &file, uint64_t index, Queue &queue) {
  first = last;
  Step &step = stepOf(first.data());
  step.turns = *lastTurns;
  const std::span<Field> fields = fieldsOf(first.data());
  // The cells that a tile writes back unchanged must not be another queue's to write.
  bool isAlone = true;
  queues.forEach(~queue.bit(),
                 [&](Queue &other) { isAlone &= !other.isBusy() && !other.isExposed; });
  // A module from the user stands for one of the plain loops.
  if (!isAlone || !settings().modulePath.empty() || !canBeTiled(step, fields))
    return false;
  Function loaded;
  try {
    loaded = loader.function(file, index);
  } catch (const KernelFault &) {
    throw;
  } catch (const Error &) {
    // The plain loops may still have code that the driver takes.
    return false;
  }
  const uint64_t cellBytes = std::ranges::max(fields, {}, &Field::cellBytes).cellBytes *
                             std::ranges::count_if(fields, &Field::cellBytes);
  function = loaded.handle;
  tiling = chooseTiling(step, cellBytes, loaded.limits);
  step.run = tiling.run;
  return tiling.mostRepeats != 0 && provideScratch(queue);
}

/// The block goes back to the pool at once. Whoever gets it next comes after the steps.
bool Stepper::provideScratch(Queue &queue) {
  const Step &step = stepOf(first.data());
  const std::span<Field> fields = fieldsOf(first.data());
  const auto bytesFor = [&](uint32_t index) {
    const bool changes = (flagsOf(fields, index, step.turns) & Field::Written) != 0;
    return changes ? roundUp(cellsInBox(step) * fields[index].cellBytes, 256) + 256 : 0;
  };
  uint64_t bytes = 0;
  for (uint32_t index = 0; index < fields.size(); ++index)
    bytes += bytesFor(index);
  const Address block = queues.memory.take(bytes, &queue);
  if (block == 0)
    return false;
  Address next = block;
  for (uint32_t index = 0; Field &field : fields) {
    field.source = pointerTo(boxOf(field, step));
    if (bytesFor(index) != 0)
      field.target = pointerTo(next + (boxOf(field, step) % 256));
    next += bytesFor(index++);
  }
  ++queue.submitted;
  queues.memory.give(block, &queue);
  return true;
}

void Stepper::launchHeld(Queue &queue) {
  const uint64_t steps = std::exchange(held, 0);
  const uint64_t there = divideUp(steps, 2);
  Arguments back = first;
  const std::span<Field> out = fieldsOf(first.data());
  for (uint32_t index = 0; Field &field : fieldsOf(back.data())) {
    uint32_t from = index++;
    for (uint64_t turn = 0; turn < there; ++turn)
      from = Step::turn(stepOf(first.data()).turns, from);
    const bool isReplaced = (field.flags & Field::Replaced) != 0 && steps > there;
    field = out[from];
    if (field.target != nullptr)
      field.source = std::exchange(field.target, pointerTo(boxOf(field, stepOf(first.data()))));
    if (isReplaced)
      field.source = out[from].target = nullptr;
  }
  for (Field &field : out)
    if ((field.flags & Field::Replaced) != 0)
      field.source = nullptr;
  launch(first, there, queue);
  launch(back, steps - there, queue);
}

void Stepper::launch(Arguments &arguments, uint64_t repeats, Queue &queue) {
  Step &step = stepOf(arguments.data());
  step.repeats = repeats;
  queues.driver.launch(
      queue.stream, function, tiling.dispatchFor(step),
      {reinterpret_cast<const char *>(arguments.data()), arguments.size() * sizeof(uint64_t)},
      /*mayHold=*/true);
  queues.lastRewrite = queue.submitted;
}

} // namespace accord::runtime
