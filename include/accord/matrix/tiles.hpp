// How a pass is cut up. A worker, which is a block of a GPU or a thread of the CPU, takes one tile
// after another. A tile is small enough to stay on the chip while all its work is done, and that is
// why a matrix that a formula uses several times is read from memory once.

#pragma once

#include <accord/matrix/support.hpp>

namespace accord::fusion {

/// In a block of a GPU.
inline constexpr int most_threads = 512;
/// The most neighbouring threads that compute the cells of `left * t(right)` together.
inline constexpr int dot_team = 8;

/// One axis of a pass.
struct sweep {
  index tiles = 1;
  int tile_length = 1;
  int workers = 1;
};

/// The widest matrix of a pass that has no gaps. thin_kernel.hpp copies its tiles to shared memory.
struct staging {
  static constexpr int least_architecture = 80;
  /// The columns of a thin factor for which one thread keeps sums.
  static constexpr int most_layers = 12;

  const char *data = nullptr;
  index rows = 0;
  int row_bytes = 0;
  /// Every row starts at a whole chunk, and has `chunks` of them, the last perhaps in part.
  bool is_aligned = false;
  int chunks = 1;
  /// In the work area: where the tile is, and the bytes from one of its rows to the next.
  int start = 0, pitch = 0;
  /// A thread has one chunk of a row, so the block has this many rows.
  int rows_at_once = 1;
  /// For a transposed product, those are split among the factor's columns and copies of the sums.
  int lanes_deep = 1, layers = 2, copies = 1;
};

/// The part of a row that a thread keeps in registers, in the forms of row_kernel.hpp.
struct holding {
  int rows, cols, most_threads;
  /// Its columns are neighbours, which are loaded at once.
  bool is_packet = false;
};
inline constexpr holding packed_rows{4, 4, 256, true}, short_rows{4, 4, 256}, long_rows{2, 20, 512};

/// The kernel that runs a pass. Any pass can go by `tiles`.
enum class form : char { tiles, packed_rows, short_rows, long_rows, thin };

struct tiling {
  form kernel = form::tiles;
  sweep down, across;
  int threads = 1;
  /// Every matrix is read and written from end to end, and starts at a whole packet.
  bool is_aligned = false;
  /// If rows are kept in registers: the threads that share one.
  int row_team = 0;
  /// On the CPU: each thread reads more than its cache holds.
  bool streams = false;
  staging staged;
  /// Shared memory holds the place where threads meet, and perhaps the work area.
  int meeting_bytes = 0;
  /// Each worker's own memory: what its stages have computed, and then its partial results.
  index work_bytes = 0;
  bool works_in_shared = false;
  /// The workers' results, and from `work_start` any work areas that are not in shared memory.
  char *scratch = nullptr;
  index work_start = 0;

  [[nodiscard]] int workers() const { return down.workers * across.workers; }
};

struct tile {
  index row = 0, col = 0;
  /// The most that it can hold.
  int rows = 0, cols = 0;
  bool is_whole_width = true;
  char *work = nullptr, *scratch = nullptr;
  /// Set if that matrix's rows are in the work area.
  const staging *staged = nullptr;
};

struct span {
  int first, end;
};

/// The first place in `within` whose column is not below `col`.
inline int first_entry_from(const int *columns, span within, int col) {
  while (within.first < within.end) {
    const int middle = within.first + ((within.end - within.first) / 2);
    if (columns[middle] < col)
      within.first = middle + 1;
    else
      within.end = middle;
  }
  return within.first;
}

/// What a tile holds of one operand.
struct part {
  int rows, cols;
  /// Of the sparse matrix whose entries are walked, from the tile's first row; or null.
  const int *offsets, *columns;
  int first_col;
  bool is_whole_width;
  /// The threads of a GPU that share a row.
  int team;

  [[nodiscard]] span entries_of(int row) const {
    const span whole{offsets[row], offsets[row + 1]};
    if (is_whole_width)
      return whole;
    return {first_entry_from(columns, whole, first_col),
            first_entry_from(columns, whole, first_col + cols)};
  }
};

/// The cells of an operand that must be visited: all of them, or those of a sparse matrix.
struct domain {
  extents shape;
  const int *offsets = nullptr, *columns = nullptr;
  index entries = 0;
  int team = 1;

  [[nodiscard]] bool is_sparse() const { return offsets != nullptr; }
  [[nodiscard]] index cells() const { return is_sparse() ? entries : shape.rows * shape.cols; }

  [[nodiscard]] part in(const tile &at) const {
    const index cols = lesser(shape.cols - at.col, index{at.cols});
    const index rows = cols < 0 ? 0 : lesser(shape.rows - at.row, index{at.rows});
    return {static_cast<int>(larger<index>(rows, 0)),
            static_cast<int>(larger<index>(cols, 0)),
            is_sparse() ? offsets + at.row : nullptr,
            columns,
            static_cast<int>(at.col),
            at.is_whole_width,
            team};
  }
};

// Places in a tile. They name the kind of worker, for the readers that need its help.

template <class Worker> struct cell {
  int row, col;
};

template <class Worker> struct entry : cell<Worker> {
  int place;
  const int *offsets, *columns;
  /// On a GPU, the threads that compute a cell of a product together are all in this row.
  bool shares_row = true;
};

/// The bytes that a GPU's thread can load at once.
inline constexpr int packet_bytes = 16;
inline constexpr int packet_cells = 4;
template <class T> using packet __attribute__((ext_vector_type(packet_cells))) = T;

/// What a function returns in place of a packet, whose way of being passed would depend on -march.
template <class T> struct packet_values {
  T operator[](int lane) const { return lanes[lane]; }

  T lanes[packet_cells];
};

/// A lane of the packet that starts at column `first`. Past the edge, it stands for lane 0.
template <class Worker> struct packet_cell : cell<Worker> {
  int first, lane;
  bool is_inside;
  /// Matrices in main memory have whole packets too.
  bool is_aligned = false;
};

/// For a thread that has its rows' stages in registers. `slot` is which of those rows it is in.
template <class Worker, class Held> struct held_cell : packet_cell<Worker> {
  const Held *held;
  int slot;
};

/// In an aligned pass: a lane of the packet that starts at element `first` of the tile.
template <int Lane> struct flat_cell {
  int first;
};

/// How a worker lays out its partial result for each column, and a GPU's threads share the work.
struct column_plan {
  /// A thread takes this many columns, and this many of a thin matrix.
  static constexpr int bundle = 4;

  int bundles = 1, depth = 1;
  int lanes_across = 1, lanes_deep = 1;
  /// Threads that take different rows have their own copies, and so need not meet.
  int copies = 1;

  [[nodiscard]] int width() const { return bundles * bundle; }
  [[nodiscard]] index size() const { return index{copies} * depth * width(); }
};

} // namespace accord::fusion
