// The Row template on NVIDIA GPUs, when a dense matrix is multiplied by thin ones. Each of its
// cells takes part in tens of products, so arithmetic and shared memory would be the limit before
// main memory is, unless nearly every instruction is a product and each load serves many.
//
// A block copies a tile of the matrix into shared memory, beside the thin factors. For `x * b`, a
// thread sums a square of the tile's result. For the other stages, a team has one row, so only its
// warp need meet. For `t(x) * p`, a thread always has the same columns, and keeps their sums in
// registers through all its tiles. Other blocks work while it waits for the next tile.

#pragma once

#include <accord/matrix/kernel.hpp>

namespace accord::fusion {

template <class Step> constexpr bool is_dense_step() {
  return decltype(Step::operand)::gaps == sparsity::never;
}
template <class... Stages, class... Sinks>
constexpr bool suits_staging(types<Stages...> /*stages*/, types<Sinks...> /*sinks*/) {
  constexpr int holders = (0 + ... + int{Sinks::multiplies_staged});
  return (is_dense_step<Stages>() && ...) && (is_dense_step<Sinks>() && ...) &&
         (holders == 1 || (holders == 0 && (Stages::multiplies_staged || ...)));
}
template <class... Sinks>
inline constexpr bool has_thin_form =
    suits_staging(joined<typename Sinks::stages...>(), types<Sinks...>());

template <class Sink> inline constexpr bool is_total_of_column = false;
template <class Aggregator, class Operand>
inline constexpr bool is_total_of_column<total_sink<Aggregator, Operand, false>> = true;

/// The worker for stages that give each row to one team, within a warp.
class row_team {
  using cell = fusion::cell<row_team>;

public:
  static constexpr bool is_cpu = false;

  row_team(const gpu_block &block, const tile &at, int rows)
      : size_(larger(block.threads >> __builtin_ctz(at.rows), 1)), lane_(block.rank & (size_ - 1)),
        first_(block.rank >> __builtin_ctz(size_)), threads_(block.threads), rows_(rows) {}

  template <bool HasCols, class Reader, class Writer>
  void store(const part &within, const Reader &from, const Writer &to) const {
    each_row([&](int row) {
      if constexpr (HasCols)
        each_cell(within, row, from, [&](cell at, auto value, bool is_inside) {
          if (is_inside)
            to(at) = value;
        });
      else if (row < rows_ && lane_ == 0)
        to(cell{row, 0}) = from(cell{row, 0});
    });
  }

  /// Of a column.
  template <bool HasCols, class Aggregator, class Reader>
  void fold(const part & /*within*/, const Reader &from, running<Aggregator> &total) const {
    each_row([&](int row) {
      if (row < rows_ && lane_ == 0)
        total.add(from(cell{row, 0}));
    });
  }

  template <class Aggregator, class Reader, class Put>
  void fold_rows(const part &within, const Reader &from, const Put &put) const {
    each_row([&](int row) {
      auto run = Aggregator::identity();
      each_cell(within, row, from, [&](cell at, auto value, bool is_inside) {
        const auto next = extend<Aggregator>(run, value, at.col);
        run = is_inside ? next : run;
      });
      if (const auto whole = among_lanes<Aggregator>(run, size_); row < rows_ && lane_ == 0)
        put(row, whole);
    });
  }

private:
  /// A team has more than one row only if it is one thread.
  template <class Use> void each_row(const Use &use) const {
    int first = 0;
#pragma nounroll
    do
      use(first + first_);
    while ((first += threads_) < rows_);
  }

  template <class Reader, class Use>
  void each_cell(const part &within, int row, const Reader &from, const Use &use) const {
    const int cols = row < rows_ ? within.cols : 0;
#pragma nounroll
    for (int first = lane_ * packet_cells; first < cols; first += size_ * packet_cells) {
      const auto at = [&](int lane) {
        const bool is_inside = lane == 0 || first + lane < cols;
        return packet_cell<row_team>{
            {row, is_inside ? first + lane : first}, first, lane, is_inside};
      };
      const typename Reader::value_type values[] = {from(at(0)), from(at(1)), from(at(2)),
                                                    from(at(3))};
#pragma unroll
      for (int lane = 0; lane < packet_cells; ++lane)
        use(cell{row, first + lane}, values[lane], at(lane).is_inside);
    }
  }

  int size_, lane_, first_, threads_, rows_;
};

/// A thread's part in copying and multiplying the staged matrix, which goes by chunks of 16 bytes.
class stager {
  template <class T> static constexpr int lanes = packet_bytes / sizeof(T);
  template <class T> using chunk __attribute__((ext_vector_type(lanes<T>))) = T;
  static constexpr int side = column_plan::bundle;

public:
  stager(const gpu_block &block, const staging &of, char *work)
      : block_(block), of_(of), work_(work), tile_(work + of.start),
        across_(unsigned(block.rank) % of.chunks), down_(unsigned(block.rank) / of.chunks) {}

  /// The rest of a row's last chunk is never copied to, and must add nothing.
  void clear(int rows) const {
    block_.each_index(rows, [&](int row) { chunk_at<float>(tile_, row, of_.chunks - 1) = 0; });
  }

  /// Starts to copy the tile whose first row is `first_row`.
  void fetch(index first_row, int rows) const {
    const int apart = of_.rows_at_once;
    const int end = down_ < apart ? int(clamp<index>(of_.rows - first_row, 0, rows)) : 0;
    const char *from = of_.data + ((first_row + down_) * of_.row_bytes) + (across_ * packet_bytes);
    char *to = tile_ + ((down_ * of_.pitch) + (across_ * packet_bytes));
    int row = down_;
    const auto step = [&](const auto &copy) {
      copy();
      row += apart;
      from += apart * of_.row_bytes;
      to += apart * of_.pitch;
    };
    if (of_.is_aligned) {
      const auto whole = [&] {
        ptx("{ .reg .u64 to, from; cvta.to.shared.u64 to, %0; cvta.to.global.u64 from, %1;"
            " cp.async.cg.shared.global [to], [from], 16; }",
            to, from);
      };
#pragma nounroll
      while (row + (3 * apart) < end) {
#pragma unroll
        for (int i = 0; i < 4; ++i)
          step(whole);
      }
#pragma nounroll
      while (row < end)
        step(whole);
    }
#pragma nounroll
    while (row < end)
      step([&] {
#pragma unroll
        for (int at = 0; at < packet_bytes; at += 4)
          if ((across_ * packet_bytes) + at < of_.row_bytes)
            ptx("{ .reg .u64 to, from; cvta.to.shared.u64 to, %0; cvta.to.global.u64 from, %1;"
                " cp.async.ca.shared.global [to], [from], 4; }",
                to + at, from + at);
      });
  }

  void await() {
    forget(across_);
    forget(down_);
    ptx("cp.async.wait_all;");
    block_.meet();
  }

  //===--- x * b ------------------------------------------------------------------------------===//

  /// Its rows lie as the tile's do, and are padded with zeros.
  template <class Stage> void load_factor(const Stage &stage) const {
    using T = typename Stage::value_type;
    const int cols = of_.row_bytes / sizeof(T);
#pragma nounroll
    for (int row = down_; down_ < of_.rows_at_once && row < round_up(stage.width, side);
         row += of_.rows_at_once) {
      chunk<T> values;
#pragma unroll
      for (int i = 0; i < lanes<T>; ++i) {
        const cell<stager> at{row, (across_ * lanes<T>)+i};
        values[i] = row < stage.width && at.col < cols ? stage.factor(at) : 0;
      }
      chunk_at<T>(work_ + stage.factor_start, row, across_) = values;
    }
  }

  /// The threads of a team lie far apart in their warp. Neighbours then have different rows of the
  /// tile, which are in different banks, and the same rows of the factor, which are read once.
  template <class Stage> void multiply(const Stage &stage, const tile &at) const {
    using T = typename Stage::value_type;
    const int team = stage.where.team;
    const int shift = __builtin_ctz(team);
    const int in_warp = block_.rank % warp_size;
    const int neighbours = warp_size >> shift;
    const int lane = in_warp >> __builtin_ctz(neighbours);
    const int apart = at.rows / side;
    const int squares = apart * divide_up(stage.width, side);
    // The rows that a thread will keep come first for it.
    const int order = (in_warp / 8) & (team >= 4 ? 3 : team & 2);
#pragma nounroll
    for (int first = block_.rank / warp_size * neighbours; first < squares;
         first += block_.threads >> shift) {
      const int own = first + (in_warp & (neighbours - 1));
      const int square = lesser(own, squares - 1);
      const int col = (square >> __builtin_ctz(apart)) * side;
      const auto row = [&](int i) { return (square & (apart - 1)) + ((i ^ order) * apart); };
      packet<T> sums[side] = {};
#pragma nounroll
      for (int inner = lane; inner < of_.chunks; inner += team) {
        chunk<T> left[side];
        chunk<T> right[side];
#pragma unroll
        for (int i = 0; i < side; ++i) {
          left[i] = chunk_at<T>(tile_, row(i), inner);
          right[i] = chunk_at<T>(work_ + stage.factor_start, col + i, inner);
        }
#pragma unroll
        for (int i = 0; i < side * lanes<T>; ++i)
          sums[i % side] +=
              left[i % side][i / side] * packet<T>{right[0][i / side], right[1][i / side],
                                                   right[2][i / side], right[3][i / side]};
      }
      const auto add = [&](int kept, int theirs, int distance) {
#pragma unroll
        for (int j = 0; j < side; ++j)
          sums[kept][j] += shuffle_xor(T(sums[theirs][j]), distance);
      };
      if (team >= 2) {
        add(0, 2, 16);
        add(1, 3, 16);
      }
      if (team >= 4)
        add(0, 1, 8);
#pragma nounroll
      for (int distance = 4; distance >= neighbours; distance /= 2)
        add(0, 0, distance);
      const bool keeps = own < squares && in_warp % 8 < neighbours;
#pragma unroll
      for (int i = 0; i < side; ++i)
        if (keeps && (i == 0 || i * team < side))
          stage.kept.template packet_at<T>(at, row(i), col) = sums[i];
    }
  }

  //===--- t(x) * p ---------------------------------------------------------------------------===//

  /// For one chunk of the matrix's columns, and a few of the factor's.
  template <class T> struct held_sums {
    chunk<T> values[staging::most_layers];
    int first_layer, copy;
  };

  template <class Sink> [[nodiscard]] auto start(const Sink &sink) const {
    // The last threads' layers may overlap those before them.
    const int last = round_up(sink.depth, side) - round_up(of_.layers, side);
    return held_sums<typename Sink::T>{
        {}, lesser(down_ % of_.lanes_deep * of_.layers, last), down_ / of_.lanes_deep};
  }

  template <class Sink, class T>
  void accumulate(const Sink &sink, const tile &at, int rows, held_sums<T> &sums) const {
    forget(sums.copy);
    forget(sums.first_layer);
    const auto take = [&](auto layers) {
      const int end = sums.copy < of_.copies ? rows : 0;
#pragma nounroll
      for (int row = sums.copy; row < end; row += of_.copies) {
        const chunk<T> left = chunk_at<T>(tile_, row, across_);
#pragma unroll
        for (int i = 0; i < layers; ++i)
          sums.values[i] += left * sink.factor.kept.template packet_at<T>(
                                       at, row, sums.first_layer + (i / side * side))[i % side];
      }
    };
    with_layers<staging::most_layers>(take);
  }

  /// Adds up the copies, through the tile's memory.
  template <class Sink, class T>
  void stop(const Sink &sink, const tile &at, held_sums<T> &sums) const {
    const int cols = of_.row_bytes / sizeof(T);
    T *results = sink.partials(at, block_.number) + (across_ * lanes<T>);
    auto *slots = reinterpret_cast<chunk<T> *>(tile_) + block_.rank;
#pragma nounroll
    for (int turn = 0; turn < of_.layers; ++turn) {
      // An index that is not a constant would move the sums out of registers.
      chunk<T> total = sums.values[0];
#pragma unroll
      for (int i = 1; i < staging::most_layers; ++i)
        sums.values[i - 1] = sums.values[i];
      block_.meet();
      *slots = total;
      block_.meet();
      const int layer = sums.first_layer + turn;
      if (sums.copy != 0 || layer >= sink.depth)
        continue;
#pragma nounroll
      for (int copy = 1; copy < of_.copies; ++copy)
        total += slots[index{copy} * of_.lanes_deep * of_.chunks];
#pragma unroll
      for (int i = 0; i < lanes<T>; ++i)
        if ((across_ * lanes<T>)+i < cols)
          results[(layer * cols) + i] = total[i];
    }
  }

private:
  /// Gives `use` a thread's layers as a constant.
  template <int Most, class Use> void with_layers(const Use &use) const {
    if constexpr (Most > 2)
      if (of_.layers < Most)
        return with_layers<Most - 2>(use);
    use(std::integral_constant<int, Most>());
  }

  template <class T> chunk<T> &chunk_at(char *rows, int row, int number) const {
    return *reinterpret_cast<chunk<T> *>(rows + ((row * of_.pitch) + (number * packet_bytes)));
  }

  const gpu_block &block_;
  const staging &of_;
  char *work_, *tile_;
  int across_, down_;
};

template <class... Sinks> struct thin_pass {
  [[accord::launch_bounds(most_threads, 1)]] void operator()() const {
    compile_once();
    if (!on_nvidia<staging::least_architecture>())
      return;
    gpu_worker worker;
    const tiling &plan = pass.plan;
    tile at = pass.first_tile(dynamic_shared<char>() + plan.meeting_bytes);
    at.staged = &plan.staged;
    at.row = index{worker.number} * at.rows;
    stager staged(worker, plan.staged, at.work);
    staged.clear(at.rows);
    worker.meet();
    staged.fetch(at.row, at.rows);
    each_stage([&](const auto &stage) {
      using Stage = std::decay_t<decltype(stage)>;
      if constexpr (Stage::multiplies_staged)
        staged.load_factor(stage);
    });
    auto states = pass.sinks.apply([&](const Sinks &...each) {
      return make_group([&] {
        if constexpr (Sinks::multiplies_staged)
          return staged.start(each);
        else
          return each.start(worker, plan, at);
      }()...);
    });

#pragma nounroll
    for (; at.row < plan.staged.rows; at.row += index{plan.down.workers} * at.rows) {
      forget(worker.rank);
      staged.await();
      run(worker, staged, at, states);
    }

    pass.sinks.each(
        [&](const auto &sink, auto &state) {
          if constexpr (std::decay_t<decltype(sink)>::multiplies_staged)
            staged.stop(sink, at, state);
          else
            sink.stop(worker, plan, at, state);
        },
        states);
    pass.leave(worker);
  }

  template <class States>
  void run(const gpu_worker &worker, const stager &staged, const tile &at, States &states) const {
    const tiling &plan = pass.plan;
    const int rows = static_cast<int>(lesser<index>(plan.staged.rows - at.row, at.rows));
    const row_team team(worker, at, rows);
    prefetch_row(
        at, lesser(worker.rank * larger(at.rows >> __builtin_ctz(worker.threads), 1), rows - 1));
    each_stage([&](const auto &stage) {
      using Stage = std::decay_t<decltype(stage)>;
      if constexpr (Stage::multiplies_staged) {
        staged.multiply(stage, at);
        worker.meet();
      } else if constexpr (Stage::is_product) {
        worker.meet();
        stage.run(worker, at);
        worker.meet();
      } else {
        stage.run(team, at);
        warp_barrier();
      }
    });
    worker.meet();
    pass.sinks.each(
        [&](const auto &sink, auto &state) {
          using Sink = std::decay_t<decltype(sink)>;
          if constexpr (Sink::multiplies_staged)
            staged.accumulate(sink, at, rows, state);
          else if constexpr (is_total_of_column<Sink>)
            sink.run(team, at, state);
          else
            sink.run(worker, at, state);
        },
        states);
    worker.meet();
    staged.fetch(at.row + (index{plan.down.workers} * at.rows), at.rows);
  }

  /// What each row has in a vector is needed only after the row's first stage, and would hold up
  /// the block a second time. So it is asked for beforehand.
  void prefetch_vectors(const tile &at, int row) const {
    pass.stages.each([&](const auto &of_type) {
      if (of_type.count != 0)
        prefetch_row(of_type.all[0].operand.enter(at), row);
    });
    pass.sinks.each([&](const auto &sink) { prefetch_row(sink.operand.enter(at), row); });
  }

  template <class Use> void each_stage(const Use &use) const {
    pass.stages.each([&](const auto &of_type) { of_type.each(use); });
  }

  fused_pass<Sinks...> pass;
};

} // namespace accord::fusion
