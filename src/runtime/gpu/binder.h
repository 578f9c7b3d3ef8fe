// Finds device memory for each root of a compute region; abi::Root gives the rules.

#pragma once

#include "runtime/gpu/context.h"
#include "runtime/gpu/root_copies.h"

#include <span>
#include <thread>
#include <vector>

namespace accord::runtime {

/// The clauses of a construct that has not ended.
struct Scope {
  std::thread::id thread;
  bool isCompute = false;
  std::vector<Piece> clauses;
};
/// A device's, from the oldest to the newest.
using Scopes = std::span<const Scope *const>;

class Binder {
public:
  /// Returns whether the fast version may run.
  bool bind(Context &context, Queue &queue, Scopes scopes, std::span<abi::Root> roots, bool wanted);
  /// For a joined region: does nothing, unless the roots are apart and all on the device already.
  bool bindInPlace(Context &context, Queue &queue, std::span<abi::Root> roots);
  /// Whether a kernel may change the device's copy of these bytes.
  [[nodiscard]] bool mayWrite(Range host) const;
  /// The device memory that a root with this device address may use; empty if that is not known.
  [[nodiscard]] Range arrayOf(Address root) const;
  /// Before each launch: forgets the present data that it may change.
  void forgetWritten(Context &context, const Queue &queue) const;
  void release(Context &context, Queue &queue);

  /// Whether a kernel may be using memory that the host sees too.
  [[nodiscard]] bool mayReachHostMemory() const;

  RootCopies copies;
  /// The most memory that the region can touch.
  uint64_t bytesInReach = 0;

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

  static Place locate(Context &context, Scopes scopes, const abi::Root &root);
  void locateAll(Context &context, Scopes scopes, std::span<abi::Root> roots);
  void translate(Context &context, Queue &queue, std::span<abi::Root> roots, bool isFast);
  void provide(Context &context, abi::Root &root, Place &place);
  void shareCopy(abi::Root &root);
  void *moveWithNeighbours(Context &context, std::span<const abi::Root> roots,
                           Address pointer) const;

  // For each root.
  std::vector<Place> places;
  std::vector<Range> extents;
  std::vector<Range> writtenOnHost;
  /// Device addresses.
  std::vector<Range> written;
  std::vector<std::pair<Address, Range>> arrays;
  bool writesAnywhere = false;
  /// Memory that is not the pool's may be managed or page-locked, so that the host can read it.
  bool usesProgramsMemory = false;
};

/// The host bytes of the present data that a pointer leads to; empty if there is none. Where
/// several sections of an array are present, they are those that this thread's innermost construct
/// names, or else all of them.
Range findByPointer(PresentTable &table, Scopes scopes, Address pointer);

/// The device memory around an address that is no host memory, or that both sides share.
std::optional<Range> findDeviceMemory(Context &context, Address address);

} // namespace accord::runtime
