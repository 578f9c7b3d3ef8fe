// A block's tile of the arrays of a time step; passes/steps/tile_steps.h explains the method.
//
// Each thread has a run of neighbouring cells in one column. Rows and columns count from the first
// cell of the step's box. A column outside the array's rows is really one of the row before or
// after.

#include "targets/gpu/library/primitives.h"

using accord::abi::Field;
using accord::abi::Step;

namespace {

struct Tile {
  const Step *step;
  char *memory;
  int32_t slotBytes;
  int32_t stepsLeft;
  /// Which slot of the memory each field is in at present.
  uint32_t slots[Step::mostFields];
  /// The part of the tile that is up to date.
  int32_t least[2];
  int32_t most[2];
  /// The thread's column, and the row that the tile's first has in that column.
  int32_t column;
  int32_t topRow;
  // Of the present stage: the thread's rows of the tile, and the iteration at the first row.
  int32_t row;
  int32_t endRow;
  int32_t iteration[2];
};
static_assert(sizeof(Tile) <= Step::tileWords * sizeof(uint64_t));

template <class Wide> int32_t narrow(Wide wide) { return static_cast<int32_t>(wide); }
int32_t min(int32_t one, int32_t other) { return one < other ? one : other; }
int32_t max(int32_t one, int32_t other) { return one > other ? one : other; }

int32_t threadAlong(const Step &step, uint32_t axis) {
  return axis == 0 && step.tileWidth == 1 ? 0 : narrow(accord_thread_in_block(axis));
}

int32_t sideOf(const Step &step, uint32_t axis) {
  return narrow(axis == 0 ? step.tileWidth : step.run * accord_block_size(1));
}

/// The column or row at which the tile starts.
int32_t startOf(const Step &step, uint32_t axis) {
  const int32_t before = narrow(step.repeats * step.before[axis]);
  const int32_t kept = sideOf(step, axis) - before - narrow(step.repeats * step.after[axis]);
  // A grid may be longest along its first axis.
  const uint32_t block =
      step.tileWidth == 1 ? axis * accord_block_in_grid(0) : accord_block_in_grid(axis);
  return (narrow(block) * kept) - before;
}

bool isInBox(const Tile &tile, int32_t row) {
  return tile.column < narrow(tile.step->size[0]) &&
         static_cast<uint32_t>(tile.topRow + row) < static_cast<uint32_t>(tile.step->size[1]);
}

int32_t cellAt(const Tile &tile, int32_t row) {
  return ((tile.topRow + row) * narrow(tile.step->pitch)) + tile.column;
}

template <class Cell> Cell &inTile(const Tile &tile, uint32_t slot, int32_t row) {
  const int32_t place = (row * narrow(tile.step->tileWidth)) + threadAlong(*tile.step, 0);
  return reinterpret_cast<Cell *>(tile.memory + narrow(slot * tile.slotBytes))[place];
}

template <class Work> void withCellType(const Field &field, Work work) {
  if (field.cellBytes == 1)
    work(uint8_t{});
  else if (field.cellBytes == 2)
    work(uint16_t{});
  else if (field.cellBytes == 4)
    work(uint32_t{});
  else
    work(uint64_t{});
}

/// Neighbouring threads take neighbouring rows here, and each has several loads in flight.
template <class Cell, class Read> void fillColumn(const Tile &tile, uint32_t slot, Read read) {
  constexpr int32_t batch = 4;
  const int32_t threads = narrow(accord_block_size(1));
  const int32_t lastRow = threadAlong(*tile.step, 1) + ((narrow(tile.step->run) - 1) * threads);
#pragma nounroll
  for (int32_t first = threadAlong(*tile.step, 1); first <= lastRow; first += batch * threads) {
    Cell values[batch];
#pragma unroll
    for (int32_t i = 0; i < batch; ++i)
      values[i] = read(min(first + (i * threads), lastRow));
#pragma unroll
    for (int32_t i = 0; i < batch; ++i)
      inTile<Cell>(tile, slot, min(first + (i * threads), lastRow)) = values[i];
  }
}

} // namespace

extern "C" {

void accord_open_tile(Tile *tile, const Step *step, char *memory, int32_t widestCell) {
  tile->step = step;
  tile->memory = memory;
  tile->slotBytes = sideOf(*step, 0) * sideOf(*step, 1) * widestCell;
  tile->stepsLeft = narrow(step->repeats);
#pragma unroll
  for (uint32_t field = 0; field < Step::mostFields; ++field)
    tile->slots[field] = field;
  tile->least[0] = tile->least[1] = 0;
  tile->most[0] = sideOf(*step, 0);
  tile->most[1] = sideOf(*step, 1);
  const int32_t column = startOf(*step, 0) + threadAlong(*step, 0);
  const int32_t pitch = narrow(step->pitch);
  const int32_t rows = (column < 0 ? column - pitch + 1 : column) / pitch;
  tile->column = column - (rows * pitch);
  tile->topRow = startOf(*step, 1) + rows;
}

void accord_fill_tile(const Tile *tile, const Field *field, uint32_t slot) {
  const int32_t lastRow = sideOf(*tile->step, 1) - 1;
  const auto exists = [&](int32_t row) {
    return cellAt(*tile, row) >= narrow(field->first) && cellAt(*tile, row) < narrow(field->end);
  };
  withCellType(*field, [&](auto zero) {
    using Cell = decltype(zero);
    const auto *inBox = reinterpret_cast<const Cell *>(field->source);
    const Cell *outside = reinterpret_cast<const Cell *>(field->memory) + tile->step->origin;
    if (!isInBox(*tile, 0) || !isInBox(*tile, lastRow) || !exists(0) || !exists(lastRow))
      fillColumn<Cell>(*tile, slot, [&](int32_t row) {
        const Cell *array = inBox != nullptr && isInBox(*tile, row) ? inBox : outside;
        return exists(row) ? array[cellAt(*tile, row)] : zero;
      });
    else if (inBox != nullptr)
      fillColumn<Cell>(*tile, slot, [&](int32_t row) { return inBox[cellAt(*tile, row)]; });
  });
}

void accord_drain_tile(const Tile *tile, const Field *field, uint32_t slot) {
  const int32_t across = threadAlong(*tile->step, 0);
  if (field->target == nullptr || across < tile->least[0] || across >= tile->most[0] ||
      startOf(*tile->step, 0) + across != tile->column)
    return;
  const int32_t end = tile->column < narrow(tile->step->size[0])
                          ? min(tile->most[1], narrow(tile->step->size[1]) - tile->topRow)
                          : 0;
  withCellType(*field, [&](auto zero) {
    using Cell = decltype(zero);
#pragma nounroll
    for (int32_t row = tile->least[1] + threadAlong(*tile->step, 1); row < end;
         row += narrow(accord_block_size(1)))
      reinterpret_cast<Cell *>(field->target)[cellAt(*tile, row)] = inTile<Cell>(*tile, slot, row);
  });
}

uint32_t accord_has_step(const Tile *tile) { return tile->stepsLeft > 0 ? 1 : 0; }

void accord_end_step(Tile *tile) {
  --tile->stepsLeft;
#pragma unroll
  for (uint32_t &slot : tile->slots)
    slot = Step::turn(tile->step->turns, slot);
}

/// Called for the columns, and then for the rows.
void accord_begin_stage(Tile *tile, uint32_t axis, int64_t first, int64_t count, int32_t before,
                        int32_t after) {
  const int32_t least = tile->least[axis] += before;
  const int32_t most = tile->most[axis] -= after;
  const int32_t thread = threadAlong(*tile->step, axis);
  const int32_t run = narrow(tile->step->run);
  const int32_t iteration = (axis == 0 ? tile->column : tile->topRow) - narrow(first);
  tile->iteration[axis] = iteration;
  if (axis == 0) {
    const bool isActive =
        thread >= least && thread < most && iteration >= 0 && iteration < narrow(count);
    tile->endRow = isActive ? INT32_MAX : 0;
    return;
  }
  tile->row = max(max(thread * run, -iteration), least);
  tile->endRow = min(min(min((thread + 1) * run, narrow(count) - iteration), tile->endRow), most);
}

uint32_t accord_has_cell(const Tile *tile) { return tile->row < tile->endRow ? 1 : 0; }

void accord_next_cell(Tile *tile) { ++tile->row; }

uint64_t accord_iteration(const Tile *tile, uint32_t axis) {
  return static_cast<uint32_t>(tile->iteration[axis] + (axis == 0 ? 0 : tile->row));
}

/// The field's cell that is `distance` from the thread's present one, in the order of the tile.
char *accord_cell(const Tile *tile, uint32_t field, int32_t cellBytes, int32_t distance) {
  const int32_t place = (tile->row * narrow(tile->step->tileWidth)) + threadAlong(*tile->step, 0);
  return tile->memory +
         ((narrow(tile->slots[field]) * tile->slotBytes) + ((place + distance) * cellBytes));
}
}
