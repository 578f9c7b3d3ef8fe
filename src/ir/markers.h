// A region is an ordinary function that computes the right answer when run from top to bottom.
// Calls to markers say what else is known about it; LLVM's passes leave them where they are.

#pragma once

#include <llvm/IR/IRBuilder.h>

namespace accord::ir {

enum class Marker : uint8_t {
  /// `(region, condition)`: ends the prologue, which runs on the host and sees host addresses.
  /// Everything after
  /// it sees device addresses. `region` is the runtime's handle.
  Prologue,
  /// `ptr (host, bytes, flags, name, index)`: see Root.
  Root,
  /// In a loop's header: see ParallelLoop.
  Loop,
  /// In a loop's header: see LoopReduction.
  Reduction,
  /// `ptr (isTeams, offset, bytes)`: private memory that a team shares, or that does not suit a
  /// stack.
  Memory,
  /// `(stream, format, values...)`: printf to stream 1 or 2.
  Print,
  /// `(status)`: ends the program.
  Stop,
};

llvm::CallInst *createMarker(llvm::IRBuilderBase &builder, Marker marker,
                             llvm::ArrayRef<llvm::Value *> arguments);
bool isMarker(const llvm::Value *value, Marker marker);
bool isAnyMarker(const llvm::Value *value);
llvm::SmallVector<llvm::CallInst *> markersIn(llvm::Function &function, Marker marker);
/// Removes the declarations of markers that nothing calls.
void eraseUnusedMarkers(llvm::Module &module);

uint64_t constantArgument(const llvm::CallBase &call, unsigned index);

/// The function attribute of a region. Its value is the user's name for the function around it.
inline constexpr const char *regionAttribute = "accord-region";
/// The function attribute of a region whose loops all run in order.
inline constexpr const char *serialAttribute = "accord-serial";
/// The function attribute of the version of a region that assumes nothing, and of its kernels. It
/// seldom runs, so it is not worth much of the compiler's time.
inline constexpr const char *fallbackAttribute = "accord-fallback";
/// The function attribute of a function with a `routine` directive.
inline constexpr const char *routineAttribute = "accord-routine";

/// The function that device code calls in place of this one: itself, unless another was set.
llvm::Function *deviceVersionOf(llvm::Function &function);
void setDeviceVersion(llvm::Function &function, llvm::Function *version);

class Prologue {
public:
  explicit Prologue(llvm::Function &region);
  /// New code for the prologue goes before this.
  [[nodiscard]] llvm::CallInst *end() const { return marker; }
  [[nodiscard]] llvm::Value *runtimeHandle() const { return marker->getArgOperand(0); }
  /// What must hold for this version of the region to be right.
  [[nodiscard]] llvm::Value *condition() const { return marker->getArgOperand(1); }
  void require(llvm::Value *truth) const {
    marker->setArgOperand(1, llvm::IRBuilder<>(marker).CreateAnd(condition(), truth));
  }
  /// Whether the host has `value` before the region starts.
  [[nodiscard]] bool knows(const llvm::Value *value) const;

private:
  llvm::CallInst *marker;
};

/// A pointer that enters a region from the host. The marker's result stands for the device address.
class Root {
public:
  enum Flag : uint16_t {
    /// The address of a variable of `bytes()`, where others are the values of pointers.
    Variable = 1,
    Scalar = 2,
    InDataClause = 4,
    MustBePresent = 8,
    OnDevice = 16,
    Restricted = 32,
    /// A variable that is named directly, and so is not another such variable.
    Named = 64,
    /// No pointer points to it.
    Unaliased = 128,
    /// The host never reads what the region leaves in it.
    DeadAfterwards = 256,
    /// The first value of a `firstprivate` copy: the host's, even if the variable is present.
    Snapshot = 512,
    /// One of the pointers that the region chooses among. It may never be chosen, and be wild.
    Unsure = 1024,
  };

  static Root create(llvm::IRBuilderBase &builder, llvm::Value *host, llvm::Value *bytes,
                     unsigned flags, llvm::StringRef name);
  static std::optional<Root> from(llvm::Value *value);
  static llvm::SmallVector<Root, 8> allIn(llvm::Function &region);

  [[nodiscard]] llvm::CallInst *address() const { return marker; }
  [[nodiscard]] llvm::Value *host() const { return marker->getArgOperand(0); }
  [[nodiscard]] llvm::Value *bytes() const { return marker->getArgOperand(1); }
  [[nodiscard]] unsigned flags() const { return constantArgument(*marker, 2); }
  [[nodiscard]] bool is(Flag flag) const { return (flags() & flag) != 0; }
  [[nodiscard]] llvm::Value *nameText() const { return marker->getArgOperand(3); }
  [[nodiscard]] llvm::StringRef name() const;
  /// Names it in both versions of a region; zero until it is set.
  [[nodiscard]] unsigned index() const { return constantArgument(*marker, 4); }
  void setIndex(unsigned index) const;
  void setFlags(unsigned flags) const;
  /// Makes it a Variable of `bytes`, which the prologue knows.
  void setExtent(llvm::Value *bytes) const;

  /// Whether the two are known never to overlap, with no check at launch.
  [[nodiscard]] bool isApartFrom(Root other) const;

private:
  explicit Root(llvm::CallInst *marker) : marker(marker) {}
  llvm::CallInst *marker;
};

} // namespace accord::ir
