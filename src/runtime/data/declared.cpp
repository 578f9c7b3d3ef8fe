#include "runtime/data/declared.h"

#include "runtime/host.h"
#include "runtime/immortal.h"

#include <atomic>
#include <mutex>
#include <span>

namespace accord::runtime {
namespace {

constinit std::mutex mutex;
constinit std::atomic<size_t> count;

std::vector<Piece> &declared() {
  static Immortal<std::vector<Piece>> once;
  return *once;
}

} // namespace

void declare(const abi::Directive &directive) {
  // The variables stay on the devices for good, so their addresses must not be used again.
  host::keepLoaded(directive.file);
  const std::scoped_lock lock(mutex);
  for (const abi::Data &clause : std::span(directive.data, directive.dataCount))
    expand(clause, Depth::WithRows, declared());
  count = declared().size();
}

std::vector<Piece> declaredSince(size_t &seen) {
  if (seen == count) [[likely]]
    return {};
  const std::scoped_lock lock(mutex);
  std::vector<Piece> pieces(declared().begin() + static_cast<ptrdiff_t>(seen), declared().end());
  seen = declared().size();
  // Where a global is part of the device code, as with nvc, it starts with its initializer even
  // under `create`, and programs rely on that for their tables of constants.
  for (Piece &piece : pieces)
    if (piece.has(Piece::Creates) && !piece.has(Piece::Zeroes) && piece.range.size() <= mebibyte)
      piece.flags |= Piece::CopiesIn;
  return pieces;
}

} // namespace accord::runtime
