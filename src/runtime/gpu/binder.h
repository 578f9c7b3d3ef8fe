// Finds device memory for each root of a compute region; abi::Root gives the rules.

#pragma once

#include "runtime/gpu/context.h"
#include "runtime/gpu/root_copies.h"

#include <span>
#include <vector>

namespace accord::runtime {

class Binder {
public:
  /// `clauses` are the region's own. Returns whether the fast version may run.
  bool bind(Context &context, Queue &queue, std::span<const Piece> clauses,
            std::span<abi::Root> roots, bool wanted);
  /// Before each launch: forgets the present data that it may change.
  void forgetWritten(Context &context, const Queue &queue) const;
  void release(Context &context, Queue &queue);

  RootCopies copies;

private:
  enum class Home : uint8_t {
    Untouched,
    Present,
    Device,
    Absent,
    Scattered,
    PartlyPresent,
    Copied
  };
  struct Place {
    Home home = Home::Untouched;
    Mapping *mapping = nullptr;
    /// The host addresses that move with the root.
    Range host{};
  };

  static Place locate(Context &context, std::span<const Piece> clauses, const abi::Root &root);
  void provide(Context &context, abi::Root &root, Place &place);
  void *moveWithNeighbours(Context &context, std::span<const abi::Root> roots,
                           Address pointer) const;

  // For each root.
  std::vector<Place> places;
  std::vector<Range> extents;
  /// Device addresses.
  std::vector<Range> written;
  bool writesAnywhere = false;
};

/// The present data that a pointer leads to, preferring what one of `clauses` names with it.
Mapping *findByPointer(PresentTable &table, std::span<const Piece> clauses, Address pointer);

/// The device memory around an address that is no host memory, or that both sides share.
std::optional<Range> findDeviceMemory(Context &context, Address address);

} // namespace accord::runtime
