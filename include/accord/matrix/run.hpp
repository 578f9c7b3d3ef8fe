// Runs jobs together, as one pass.

#pragma once

#include <accord/matrix/jobs.hpp>
#include <accord/matrix/row_kernel.hpp>
#include <accord/matrix/thin_kernel.hpp>

namespace accord::fusion {

[[gnu::cold]] inline void report_pass(const pass &done, const geometry &shape, const tiling &cut) {
  const demand &needs = done.needs;
  const char *kind = done.aggregates > 1 ? "MultiAgg" : "Cell";
  kind = needs.stage_bytes != 0 || needs.has_products ? "Row" : kind;
  explanation &report = *done.whole.report;
  append(report.text, "pass %d: %s, in tiles of %d x %d\n", ++report.passes,
         needs.has_dots ? "Outer" : kind, cut.down.tile_length, cut.across.tile_length);
  for (const auto &[what, how, where] : done.steps) {
    append(report.text, "  %s%s, from %td x %td", what, how, where.shape.rows, where.shape.cols);
    if (where.is_sparse())
      append(report.text, " at its %td entries", where.entries);
    append(report.text, "\n");
  }
  report.temporary_bytes += shape.scratch_bytes();
  done.whole.count_bytes(done.bytes_read(), done.bytes_written);
}

template <class... Sinks> void start_pass(fused_pass<Sinks...> &pass, bool is_cpu) {
  const tiling &plan = pass.plan;
  if (is_cpu) {
    parallel_for(plan.workers(), pass);
    pass.concludes = true;
    if (pass.has_totals)
      parallel_for(1, pass);
    return;
  }
  const grid threads{plan.workers(), plan.threads,
                     plan.meeting_bytes + (plan.works_in_shared ? plan.work_bytes : 0)};
  if constexpr (has_row_form<Sinks...>) {
    if (plan.kernel == form::packed_rows)
      return launch(threads, row_pass<packed_rows, Sinks...>{pass});
    if (plan.kernel == form::short_rows)
      return launch(threads, row_pass<short_rows, Sinks...>{pass});
    if (plan.kernel == form::long_rows)
      return launch(threads, row_pass<long_rows, Sinks...>{pass});
  }
  if constexpr (has_thin_form<Sinks...>)
    if (plan.kernel == form::thin)
      return launch(threads, thin_pass<Sinks...>{pass});
  launch(threads, pass);
}

template <class... Jobs> void run_jobs(pass &in, group<Jobs...> jobs) {
  plan &whole = in.whole;
  in.job = 0;
  jobs.each([&](auto &job) {
    ++in.job;
    job.place(in);
  });
  const bool is_flat = (decltype(Jobs::sink.value)::is_flat && ...) && in.is_flat;
  jobs.each([&](auto &job) {
    domain &where = job.sink.value.where;
    if (is_flat && where.shape.cols > 1)
      where.shape = {1, where.cells()};
    in.needs.add(where);
  });

  zeroed<fused_pass<decltype(Jobs::sink.value)...>> made;
  auto &kernel = made.value;
  tiling &cut = kernel.plan = {};
  cut.staged = in.widest_matrix();
  in.needs.fits_registers &= has_row_form<decltype(Jobs::sink.value)...>;
  in.needs.may_stage &=
      has_thin_form<decltype(Jobs::sink.value)...> && in.multiplies_only(cut.staged);
  in.needs.threads = kernel.bounds.threads;
  geometry shape(in.needs, whole.info, whole.is_cpu, cut);
  cut.is_aligned = is_flat && in.is_aligned &&
                   index{cut.down.tile_length} * cut.across.tile_length % packet_cells == 0;
  kernel.stages.each([&](auto &table) { in.hand_over(table, shape); });
  jobs.each([&](auto &job) { job.reserve_work(shape); });
  shape.hire_workers();
  jobs.each([&](auto &job) { job.reserve_scratch(shape, cut); });

  const bool has_work =
      in.needs.whole.rows != 0 || in.needs.has_totals || in.needs.partial_size != 0;
  constexpr std::size_t totals = (0 + ... + (Jobs::is_for_host ? 1 : 0));
  struct results {
    alignas(total_bytes) char bytes[(totals * total_bytes) + 1];
  };
  if (whole.report != nullptr) {
    if (has_work)
      report_pass(in, shape, cut);
    jobs.each([&](auto &job) { job.finish(whole, cut); });
  } else {
    detail::workspace space(shape.scratch_bytes(), totals != 0 ? sizeof(results) : 0);
    cut.scratch = space.memory<char>();
    kernel.counter = space.counters();
    kernel.done = space.result<char>();
    jobs.each([&](auto &job) { job.attach(whole, cut, kernel.done.place); });
    jobs.each([](auto &job, auto &sink) { lowering::set(sink, job.sink.value); }, kernel.sinks);
    if (has_work)
      start_pass(kernel, whole.is_cpu);
    jobs.each([&](auto &job) { job.finish(whole, cut); });
    if constexpr (totals != 0) {
      const auto found = space.await<results>();
      const char *next = found.bytes;
      jobs.each([&](auto &job) { job.collect(next); });
    }
  }
  jobs.each([&](auto &job) { job.commit(whole); });
}

template <class To, class Node> struct request {
  To to;
  Node node;
};
template <class To, class Node> request(To, Node) -> request<To, Node>;

template <class... Requests> void run_requests(plan &whole, const Requests &...requests) {
  pass in(whole);
  in.sinks = sizeof...(Requests);
  // The braces lower the formulas from left to right.
  run_jobs(in, group<decltype(make_job(in, requests.to, requests.node))...>{
                   {(++in.job, make_job(in, requests.to, requests.node))}...});
}

template <class T, class Layout, class Node>
void write(plan &whole, const counted<array> &target, const Node &node) {
  run_requests(whole, request{destination<T, Layout>(target, false), node});
}

} // namespace accord::fusion
