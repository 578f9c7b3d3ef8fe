// What is known on the host of one kernel, as its formulas are lowered into it.

#pragma once

#include <accord/matrix/geometry.hpp>
#include <accord/matrix/plan.hpp>
#include <accord/matrix/stages.hpp>

#include <cstdint>
#include <vector>

namespace accord::fusion {

class pass {
public:
  explicit pass(plan &whole) : whole(whole) { reads_.reserve(8); }

  /// How the pass goes through an array.
  struct access {
    const array *cells;
    /// A tile reads only its own cells, with these steps; or else anywhere.
    bool is_local;
    step down, across;
    int job;
  };

  template <class Layout> void note_read(const array &cells, bool is_local = true) {
    cells.check_device(whole.device);
    is_local &= Layout::has_rows;
    reads_.push_back({&cells, is_local, Layout::down, Layout::across, job});
    if (is_local)
      note_layout<Layout>(cells);
    else
      note_packets<Layout>(cells);
  }

  /// For the tall factor of a step that `multiplies_staged`.
  void note_factor(const array &cells) {
    needs.may_stage &= factor_ == nullptr || factor_->is_same_as(cells);
    factor_ = &cells;
  }
  [[nodiscard]] bool multiplies_only(const staging &staged) const {
    return factor_ != nullptr && factor_->data == staged.data;
  }

  /// For a factor of a plain product that follows the kernel.
  void note_later_read(const counted<array> &cells) {
    cells->check_device(whole.device);
    later_reads_.push_back(cells.get());
  }

  /// For all that is read or written tile by tile.
  template <class Layout> void note_layout(const array &cells) {
    if (!Layout::has_rows && !Layout::has_cols)
      return;
    note_packets<Layout>(cells);
    needs.element_bytes = larger<index>(needs.element_bytes, cells.element_bytes);
    needs.has_turned |= std::is_same_v<Layout, by_columns> && cells.lines > 1;
    if (flat_shape_.rows < 0)
      flat_shape_ = Layout::shape_of(cells);
    is_flat &= !cells.has_gaps() && Layout::shape_of(cells) == flat_shape_;
    is_aligned &= starts_packet(cells);
  }

  [[nodiscard]] bool reads_later(const array &cells) const {
    for (const array *each : later_reads_)
      if (each->overlaps(cells))
        return true;
    return false;
  }
  [[nodiscard]] bool reads(const array &cells) const {
    for (const access &each : reads_)
      if (each.cells->overlaps(cells))
        return true;
    return false;
  }
  /// Whether each cell is needed by no tile but its own, and only for the current job.
  template <class Layout> [[nodiscard]] bool reads_only_in_place(const array &cells) const {
    // Other jobs may share a stage.
    if (sinks > 1 && !stages_.empty())
      return false;
    for (const access &each : reads_)
      if (each.cells->overlaps(cells) &&
          !(each.job == job && each.is_local && each.cells->is_same_as(cells) &&
            each.down == Layout::down && each.across == Layout::across))
        return false;
    return true;
  }

  [[nodiscard]] index bytes_read() const {
    index bytes = 0;
    for (const access &each : reads_)
      bytes += &each == &first_like(each) ? each.cells->bytes() : 0;
    return bytes;
  }

  /// The one to stage. Readers know it by its address alone.
  [[nodiscard]] staging widest_matrix() const {
    staging found;
    for (const access &each : reads_) {
      const array &cells = *each.cells;
      const index row_bytes = cells.length * cells.element_bytes;
      if (each.is_local && each.across == step::unit && !cells.has_gaps() &&
          row_bytes > found.row_bytes && row_bytes < 256 * kibibyte && !shares_address(each))
        found = {static_cast<const char *>(cells.data), cells.lines, static_cast<int>(row_bytes)};
    }
    return found;
  }

  /// The stage that has been made for an equal formula, or null.
  template <class Stage> [[nodiscard]] const Stage *find_stage(const key &name) const {
    for (const record &each : stages_)
      if (each.type == &key::tag<Stage> && each.name == name)
        return reinterpret_cast<const Stage *>(each.bytes.data());
    return nullptr;
  }

  /// Gives it room for `width` values of each row.
  template <class Stage> shelf add_stage(key name, Stage stage, index width) {
    // An odd number of packets puts neighbouring rows in different banks of shared memory.
    const index pitch = Stage::has_cols && !whole.is_cpu
                            ? (divide_up<index>(width, packet_cells) | 1) * packet_cells
                            : width;
    const auto bytes =
        round_up<index>(larger<index>(pitch, 1) * sizeof(typename Stage::value_type), 8);
    if (needs.stage_bytes + bytes > INT_MAX)
      detail::fail("this formula keeps whole rows, and rows of %td are too long for that", width);
    stage.kept = {static_cast<int>(needs.stage_bytes), static_cast<int>(pitch)};
    needs.stage_bytes += bytes;
    needs.width = larger(needs.width, width);
    needs.add(stage.where);
    for (const record &each : stages_)
      needs.fits_registers &= each.type != &key::tag<Stage>;
    const auto *first = reinterpret_cast<const char *>(&stage);
    stages_.push_back({&key::tag<Stage>, std::move(name), {first, first + sizeof stage}});
    return stage.kept;
  }

  template <class Stage, int Most>
  void hand_over(stages_of_type<Stage, Most> &table, geometry &shape) const {
    table.all[0].where = {};
    for (const record &each : stages_)
      if (each.type == &key::tag<Stage>) {
        Stage &stage = *new (&table.all[table.count++])
                           Stage(*reinterpret_cast<const Stage *>(each.bytes.data()));
        if constexpr (Stage::multiplies_staged)
          stage.factor_start = shape.reserve_factor(stage.width);
        if constexpr (Stage::is_product)
          shape.form_teams(stage.where, larger(stage.width, 2));
        else
          shape.form_teams(stage.where);
      }
  }

  /// Adds a line to the report, if there is one.
  void say(const char *what, const char *how, const domain &where) {
    if (whole.report != nullptr)
      steps.push_back({what, how, where});
  }

  struct remark {
    const char *what, *how;
    domain where;
  };

  plan &whole;
  demand needs;
  /// All that it reads and writes has one shape and no gaps, so its rows can be taken as one.
  bool is_flat = true;
  bool is_aligned = true;
  int sinks = 0, aggregates = 0;
  /// The one that is being lowered or placed.
  int job = 0;
  index bytes_written = 0;
  std::vector<remark> steps;

private:
  struct record {
    const void *type;
    key name;
    std::vector<char> bytes;
  };

  static bool starts_packet(const array &cells) {
    return reinterpret_cast<std::uintptr_t>(cells.data) % (packet_cells * cells.element_bytes) == 0;
  }
  template <class Layout> void note_packets(const array &cells) {
    if (Layout::across == step::unit)
      needs.has_packets &= starts_packet(cells) && (cells.length | cells.pitch) % packet_cells == 0;
  }

  [[nodiscard]] const access &first_like(const access &sought) const {
    const access *found = reads_.data();
    while (!found->cells->is_same_as(*sought.cells))
      ++found;
    return *found;
  }
  [[nodiscard]] bool shares_address(const access &with) const {
    for (const access &each : reads_)
      if (each.cells->data == with.cells->data && !each.cells->is_same_as(*with.cells))
        return true;
    return false;
  }

  std::vector<access> reads_;
  std::vector<const array *> later_reads_;
  const array *factor_ = nullptr;
  extents flat_shape_{-1, -1};
  std::vector<record> stages_;
};

} // namespace accord::fusion
