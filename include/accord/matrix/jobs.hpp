// A job is the host's side of a sink: it lowers a formula, finds room for the result, and does what
// is left after the kernel.

#pragma once

#include <accord/matrix/combine_partials.hpp>
#include <accord/matrix/lower.hpp>
#include <accord/matrix/sinks.hpp>

namespace accord::fusion {

/// When a job writes its result, compared with the pass's reads.
enum class writes : char { afterwards, cell_by_cell, at_any_time };

/// An array that is to receive a result. If it cannot do that yet, another stands in for it.
template <class T, class Layout> class destination {
public:
  destination(counted<array> target, bool may_resize)
      : target_(std::move(target)), may_resize_(may_resize) {}

  [[nodiscard]] auto flipped() const {
    return destination<T, typename Layout::flipped>(target_, may_resize_);
  }

  void check(extents shape) const {
    if (const extents own = Layout::shape_of(*target_); !may_resize_ && own != shape)
      fail_to_fit("assign to a view, whose shape is fixed", own, shape);
  }

  const array &choose(pass &in, extents shape, writes when) {
    const array &own = *target_;
    in.bytes_written += shape.rows * shape.cols * sizeof(T);
    if (Layout::shape_of(own) != shape || own.data == nullptr) {
      fate_ = fate::replaces;
      return stand_in_ = allocate_array<T, Layout>(shape);
    }
    own.check_device(in.whole.device);
    const bool is_safe = when == writes::afterwards || !in.reads(own) ||
                         (when == writes::cell_by_cell && in.reads_only_in_place<Layout>(own));
    if (is_safe && !in.reads_later(own))
      return own;
    fate_ = fate::is_copied;
    return stand_in_ = in.whole.allocate<T, Layout>(shape);
  }

  void commit(plan &whole) {
    if (whole.report != nullptr && fate_ == fate::is_copied) {
      append(whole.report->text, "pass %d: copy to a target that the formula reads\n",
             ++whole.report->passes);
      whole.count_bytes(stand_in_.bytes(), stand_in_.bytes());
    } else if (whole.report == nullptr && fate_ == fate::is_copied) {
      copy_array<T>(stand_in_, *target_);
    } else if (whole.report == nullptr && fate_ == fate::replaces) {
      *target_ = std::move(stand_in_);
    }
  }

private:
  enum class fate : char { is_unused, is_copied, replaces };

  counted<array> target_;
  bool may_resize_;
  array stand_in_;
  fate fate_ = fate::is_unused;
};

/// `run_jobs` calls these in the order in which they stand.
template <class Sink> struct job_base {
  static constexpr bool is_for_host = false;

  void place(pass & /*in*/) {}
  void reserve_work(geometry &shape) { shape.form_teams(sink.value.where); }
  void reserve_scratch(geometry & /*shape*/, const tiling & /*cut*/) {}
  void attach(plan & /*whole*/, const tiling & /*cut*/, char *& /*next_result*/) {}
  void finish(plan & /*whole*/, const tiling & /*cut*/) {}
  void collect(const char *& /*next_result*/) {}
  void commit(plan & /*whole*/) {}

  zeroed<Sink> sink;
};

template <class Node> using reader_for = decltype(std::declval<lowering &>()(std::declval<Node>()));

/// A plain product that has been put off until the kernel has run.
struct later_product {
  template <class T> void run(plan &whole) const {
    if (depth != 0)
      whole.multiply<T>(shape, depth, left, right, result);
  }

  extents shape;
  index depth = 0;
  accord_matrix_cells left{}, right{}, result{};
};

template <class T, class Layout, class Node>
struct store_job : job_base<store_sink<dense_reader<T, Layout>, reader_for<Node>, Node::has_cols>> {

  store_job(pass &in, destination<T, Layout> given, const Node &node)
      : to(std::move(given)), shape(node.shape()) {
    if (puts_off(in, node))
      return;
    auto &made = this->sink.value;
    lowering::set(made.operand, lowering(in)(node));
    made.where = domain_of(in.whole, node);
    in.say("stores", " the cells", made.where);
  }

  void place(pass &in) {
    auto &made = this->sink.value;
    const bool is_plain = later.depth != 0;
    const writes when = made.where.is_sparse() ? writes::at_any_time : writes::cell_by_cell;
    const array &cells = to.choose(in, shape, is_plain ? writes::afterwards : when);
    made.result = dense_reader<T, Layout>::of(cells);
    later.result = Layout::cells_of(cells);
    if (is_plain)
      in.bytes_written -= cells.bytes();
    else
      in.note_layout<Layout>(cells);
  }
  void finish(plan &whole, const tiling & /*cut*/) { later.run<T>(whole); }
  void commit(plan &whole) { to.commit(whole); }

  template <class Other> bool puts_off(pass & /*in*/, const Other & /*node*/) { return false; }
  template <class U, class Order, class Right>
  bool puts_off(pass &in, const product<dense_leaf<U, Order>, Right, false> &node) {
    if (!in.whole.prefers_plain<T>(shape.rows, node.right.shape()))
      return false;
    const auto left = in_memory<T>(in.whole, node.left);
    const auto right = in_memory<T>(in.whole, node.right);
    in.note_later_read(left.cells);
    in.note_later_read(right.cells);
    later = {shape, left.cols(), cells_of(left), cells_of(right)};
    return true;
  }

  destination<T, Layout> to;
  extents shape;
  later_product later;
};

template <class T, class Node> struct entries_job : job_base<entries_sink<T, reader_for<Node>>> {
  entries_job(pass &in, counted<sparse_array> given, const Node &node) : target(std::move(given)) {
    const counted<pattern> places = pattern_of(in.whole, node);
    if (!places)
      detail::fail("this formula is not known to be zero outside the entries of its sparse "
                   "matrices; multiply it by nonzeros(S), or assign it to a dense matrix");
    result = {places, allocate_array<T, one_column>({places->entries(), 1})};
    auto &made = this->sink.value;
    lowering::set(made.operand, lowering(in)(node));
    made.where = domain_of(in.whole, node);
    made.values = static_cast<T *>(result.values.data);
    in.bytes_written += result.values.bytes();
    in.say("stores", " a sparse matrix", made.where);
  }

  void commit(plan &whole) {
    if (whole.report == nullptr)
      *target = std::move(result);
  }

  counted<sparse_array> target;
  sparse_array result;
};

/// Each of the host's totals has this much of the workspace's result.
inline constexpr std::size_t total_bytes = 8;

/// `To` is a destination, or a pointer to the host's variable.
template <class To, class Aggregator, class Operand>
struct total_job : job_base<total_sink<Aggregator, reader_for<Operand>, Operand::has_cols>> {
  using T = typename Aggregator::result;

  static constexpr bool is_for_host = std::is_pointer_v<To>;

  total_job(pass &in, To given, const Operand &operand) : to(std::move(given)) {
    auto &made = this->sink.value;
    lowering::set(made.operand, lowering(in)(operand));
    made.where = domain_of(in.whole, operand);
    in.needs.has_totals = true;
    ++in.aggregates;
    in.say(Aggregator::name, " of all", made.where);
  }

  void place(pass &in) {
    if constexpr (!is_for_host)
      this->sink.value.result = static_cast<T *>(to.choose(in, {1, 1}, writes::afterwards).data);
  }
  void reserve_scratch(geometry &shape, const tiling &cut) {
    this->sink.value.partials_start =
        shape.reserve_scratch(cut.workers() * sizeof(typename Aggregator::state));
  }
  void attach(plan & /*whole*/, const tiling & /*cut*/, char *&next_result) {
    if constexpr (is_for_host)
      this->sink.value.result =
          reinterpret_cast<T *>(std::exchange(next_result, next_result + total_bytes));
  }
  void collect(const char *&next_result) {
    if constexpr (is_for_host)
      __builtin_memcpy(to, std::exchange(next_result, next_result + total_bytes), sizeof(T));
  }
  void commit(plan &whole) {
    if constexpr (!is_for_host)
      to.commit(whole);
  }

  To to;
};

template <class Left, class Right> struct column_readers {
  using left = decltype(std::declval<lowering &>().reused_if_costly(std::declval<Left>()));
  using right = decltype(std::declval<lowering &>().reused(std::declval<Right>()));
};
template <class Left> struct column_readers<Left, no_factor> {
  using left = reader_for<Left>;
  using right = no_factor;
};

/// The result has a row for each column of `left`, and a column for each of `right`.
template <class Layout, class Aggregator, class Left, class Right,
          class Readers = column_readers<Left, Right>,
          class Sink = column_sink<Aggregator, typename Readers::left, typename Readers::right>>
struct column_job : job_base<Sink> {
  using T = typename Aggregator::state;

  column_job(pass &in, destination<T, Layout> given, const Left &left, const Right &right)
      : to(std::move(given)), rows(left.rows()), shape{left.cols(), 1} {
    Sink &made = this->sink.value;
    ++in.aggregates;
    if constexpr (Sink::is_product) {
      shape.cols = right.cols();
      if (puts_off(in, left, right))
        return;
      lowering::set(made.operand, lowering(in).reused_if_costly(left));
      lowering::set(made.factor, lowering(in).reused(right));
      in.needs.has_products = true;
    } else {
      lowering::set(made.operand, lowering(in)(left));
    }
    made.depth = static_cast<int>(shape.cols);
    if (size() == 0)
      return;
    made.where = domain_of(in.whole, left, Aggregator::adds);
    made.keeps_own =
        in.whole.is_cpu || !made.where.is_sparse() || size() * sizeof(T) <= 16 * kibibyte;
    if (made.keeps_own) {
      in.needs.partial_size += size();
      in.needs.partial_depth = larger(in.needs.partial_depth, shape.cols);
    }
    if constexpr (Sink::multiplies_staged) {
      in.note_factor(*left.cells);
      in.needs.held_depth = shape.cols;
    } else {
      in.needs.add_column_sums(shape, sizeof(T));
    }
    in.say(Sink::is_product ? "transposed product" : Aggregator::name,
           Sink::is_product ? "" : " of each column", made.where);
  }

  void place(pass &in) {
    later.result = Layout::cells_of(to.choose(in, shape, writes::afterwards));
    if (later.depth != 0)
      in.bytes_written -= size() * sizeof(T);
    is_cpu = in.whole.is_cpu;
  }
  void reserve_work(geometry &cutter) {
    Sink &made = this->sink.value;
    cutter.form_teams(made.where, Sink::is_product ? larger(made.depth, 2) : 1);
    made.columns = cutter.share_columns(made.where, larger(made.depth, 1), Sink::layers);
    const index each = is_cpu ? sizeof(typename Sink::template partial<true>) : sizeof(T);
    if (made.keeps_own && !(Sink::multiplies_staged && cutter.is_thin()))
      made.own_start = cutter.reserve_work(made.columns.size() * each);
  }
  void reserve_scratch(geometry &cutter, const tiling &cut) {
    if (later.depth == 0)
      this->sink.value.partials_start = cutter.reserve_scratch(partials(cut) * size() * sizeof(T));
  }
  void attach(plan &whole, const tiling &cut, char *& /*next_result*/) {
    Sink &made = this->sink.value;
    if (!made.keeps_own && made.where.is_sparse())
      detail::check(accord_memory_zero(whole.device.handle(), cut.scratch + made.partials_start,
                                       size() * sizeof(T)));
  }
  void finish(plan &whole, const tiling &cut) {
    const Sink &made = this->sink.value;
    if constexpr (Sink::is_product && is_dense_leaf<Left>)
      later.run<T>(whole);
    if (later.depth != 0 || size() == 0 || whole.report != nullptr)
      return;
    const bool is_by_column = made.where.is_sparse() && shape.cols > 1;
    strided<T> result(later.result);
    if (!is_by_column)
      std::swap(result.row_step, result.col_step);
    combine_partials<Aggregator>{reinterpret_cast<const T *>(cut.scratch + made.partials_start),
                                 partials(cut), is_by_column ? shape : shape.flipped(), rows,
                                 result}
        .start(is_cpu);
  }
  void commit(plan &whole) { to.commit(whole); }

  [[nodiscard]] index size() const { return shape.rows * shape.cols; }
  [[nodiscard]] int partials(const tiling &cut) const {
    return this->sink.value.keeps_own ? cut.down.workers : 1;
  }

  bool puts_off(pass &in, const Left &left, const Right &right) {
    if constexpr (is_dense_leaf<Left>) {
      if (!in.whole.prefers_plain<T>(rows, shape))
        return false;
      const auto first = in_memory<T>(in.whole, left).transposed();
      in.note_later_read(first.cells);
      later = {shape, rows, cells_of(first)};
      if constexpr (Sink::may_spill) {
        Sink &made = this->sink.value;
        spilled = in.whole.allocate<T, by_rows>({rows, shape.cols});
        lowering::set(made.factor, lowering(in).reused(right));
        made.where = {{rows, 1}};
        in.needs.may_stage = false;
        made.depth = static_cast<int>(shape.cols);
        made.spill = dense_reader<T, by_rows>::of(spilled);
        later.right = by_rows::cells_of(spilled);
        in.bytes_written += spilled.bytes();
        in.say("stores", " a factor", {right.shape()});
      } else {
        const auto second = in_memory<T>(in.whole, right);
        in.note_later_read(second.cells);
        later.right = cells_of(second);
      }
    }
    return later.depth != 0;
  }

  destination<T, Layout> to;
  index rows;
  extents shape;
  bool is_cpu = false;
  later_product later;
  array spilled;
};

//===--- The job for each formula -------------------------------------------------------------===//

template <class T, class Layout, class Node>
auto job_for(pass &in, const destination<T, Layout> &to, const Node &node) {
  constexpr bool is_sparse = Node::gaps != sparsity::never;
  if constexpr (is_flipped<Node> || (Node::has_cols && !Node::has_rows) ||
                (Node::lean < 0 && (is_sparse || Layout::down == step::unit)))
    return job_for(in, to.flipped(), node.transposed());
  else
    return store_job<T, Layout, Node>(in, to, node);
}

template <class T, class Layout, class Aggregator, class Operand>
auto job_for(pass &in, const destination<T, Layout> &to,
             const aggregate<Aggregator, each::whole, Operand> &node) {
  return total_job<destination<T, Layout>, Aggregator, Operand>(in, to, node.operand);
}

template <class T, class Layout, class Aggregator, class Operand>
auto job_for(pass &in, const destination<T, Layout> &to,
             const aggregate<Aggregator, each::column, Operand> &node) {
  return column_job<typename Layout::flipped, Aggregator, Operand, no_factor>(
      in, to.flipped(), node.operand, no_factor());
}

template <class T, class Layout, class Left, class Right>
auto job_for(pass &in, const destination<T, Layout> &to, const product<Left, Right, true> &node) {
  return column_job<Layout, sum_of<T>, Left, Right>(in, to, node.left, node.right);
}

template <class T, class Layout, class Node>
auto make_job(pass &in, const destination<T, Layout> &to, const Node &node) {
  static_assert((Layout::has_rows || !Node::has_rows) && (Layout::has_cols || !Node::has_cols),
                "this formula has rows or columns that its target lacks: a vector is one column, "
                "and a row_vector is one row");
  to.check(node.shape());
  return job_for(in, to, make_cast<T>(node));
}

template <class T, class Aggregator, class Operand>
auto make_job(pass &in, T *to, const aggregate<Aggregator, each::whole, Operand> &node) {
  static_cast<void>(node.shape());
  return total_job<T *, Aggregator, Operand>(in, to, node.operand);
}

template <class T> struct sparse_destination {
  counted<sparse_array> target;
};
template <class T, class Node> auto make_job(pass &in, sparse_destination<T> to, const Node &node) {
  static_assert(Node::gaps != sparsity::never,
                "this formula is dense; multiply it by nonzeros(S) to keep the entries of S");
  static_cast<void>(node.shape());
  return entries_job<T, Node>(in, std::move(to.target), node);
}

} // namespace accord::fusion
